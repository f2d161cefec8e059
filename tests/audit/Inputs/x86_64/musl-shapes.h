// The shapes of musl's entry, and of its loader's jump into the program.

#define ENTRY                                                                  \
  "xor %rbp, %rbp; mov %rsp, %rdi; lea _DYNAMIC(%rip), %rsi;"                  \
  "and $-16, %rsp; call first"
#define SET_STACK "mov %1, %%rsp;"
#define JUMP "jmp *%0"
