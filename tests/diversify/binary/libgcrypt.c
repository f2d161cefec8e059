// libgcrypt's assembly changes half of the rule for the frame after an
// expression, which DWARF forbids and libgcc accepts.
// RUN: %fresh && clang -O2 %s -l:libgcrypt.so.20 -o program
// RUN: acts-alike ./program
//
// RUN: hauberk diversify "$(clang -print-file-name=libgcrypt.so.20)" -o libgcrypt.so.20 > report
// RUN: grep -E '^  rewritten +[7-9].\.' report
// RUN: env LD_LIBRARY_PATH=%t ldd program | grep -F %t/libgcrypt.so.20
// RUN: env LD_LIBRARY_PATH=%t ./program | cmp expected -
#include "testing.h"

#include <execinfo.h>

unsigned gcry_md_get_algo_dlen(int algorithm);
void gcry_md_hash_buffer(int algorithm, void *digest, const void *, size_t);

enum { SHA1 = 2, SHA256 = 8, SHA512 = 10, SHA3_256 = 313, BLAKE2B_512 = 318 };

// Calls its argument under each of the two rules, and gives the second result.
int odd_rules(int (*)(void));
__asm__(".type odd_rules, @function\n"
        "odd_rules: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
        "mov %rdi, %rbx\n"
        "sub $16, %rsp\n"
        // DW_CFA_def_cfa_expression: rsp + 32
        ".cfi_escape 0x0f, 2, 0x77, 32\n"
        "call *%rbx\n"
        "add $16, %rsp; .cfi_def_cfa_register %rsp\n"
        "call *%rbx\n"
        "pop %rbx; .cfi_def_cfa_offset 8\n"
        "ret; .cfi_endproc");

NOINLINE static int depth(void) {
  void *frames[16];
  int count = backtrace(frames, 16);
  printf("%d frames\n", count);
  return count;
}

int main(void) {
  EXPECT(odd_rules(depth) == depth() + 1);
  static const int algorithms[] = {SHA1, SHA256, SHA512, SHA3_256, BLAKE2B_512};
  static unsigned char message[4096];
  for (size_t at = 0; at < sizeof algorithms / sizeof *algorithms; ++at) {
    unsigned char digest[64];
    gcry_md_hash_buffer(algorithms[at], digest, message, sizeof message);
    for (unsigned byte = 0; byte < gcry_md_get_algo_dlen(algorithms[at]);
         ++byte)
      printf("%02x", digest[byte]);
    puts("");
  }
}
