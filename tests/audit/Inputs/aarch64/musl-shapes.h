// The shapes of musl's entry, and of its loader's jump into the program.

#define ENTRY                                                                  \
  "mov x29, #0; mov x30, #0; mov x0, sp; adrp x1, _DYNAMIC;"                   \
  "add x1, x1, :lo12:_DYNAMIC; and sp, x0, #-16; b first"
#define SET_STACK "mov sp, %1;"
#define JUMP "br %0"
