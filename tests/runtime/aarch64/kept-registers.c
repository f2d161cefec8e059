// A routine that goes on into C keeps all registers but its own few, also where that makes a system
// call, which discards the state of SVE and ends streaming mode, or asks the loader.
// RUN: hauberk-cc -O2 -march=armv8-a+sve+sme -c -DHARNESS %s -fhauberk=none -o %t.o
// RUN: hauberk-cc -O2 %s %t.o -o %t && %t
// RUN: %if qemu-user %{ QEMU_CPU=max,sve-default-vector-length=256 %t && QEMU_CPU=cortex-a72 %t %}
// RUN: %if qemu-user %{ QEMU_CPU=max,sme_fa64=off,sme-default-vector-length=128 %t streaming %}
#include "testing.h"

#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { LONGEST = 256 };
struct registers {
  uint64_t general[14]; // x11 to x13 are the site, the value and the slot
  uint8_t vectors[32 * LONGEST], predicates[17 * LONGEST / 8];
};
// Each loads the registers, calls `routine`, and stores them.
typedef void harness(struct registers *, void (*routine)(void));
harness with_sve, with_neon, streaming;

#ifdef HARNESS
__asm__(
    ".macro EACH op, kind, count, base, unit:vararg\n"
    "  .irp n, "
    "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,"
    "28,29\n"
    "    .if \\n < \\count\n"
    "      \\op \\kind\\n, [\\base, #\\n \\unit]\n"
    "    .endif\n"
    "  .endr\n"
    ".endm\n"
    ".macro HARNESS name, sve\n"
    "  .text; .globl \\name; \\name:\n"
    "  stp x19, x30, [sp, #-96]!; stp x20, x21, [sp, #16]\n"
    "  stp d8, d9, [sp, #32]; stp d10, d11, [sp, #48]\n"
    "  stp d12, d13, [sp, #64]; stp d14, d15, [sp, #80]\n"
    "  mov x19, x0; mov x30, x1; add x20, x0, #112; add x21, x20, #8192\n"
    "  .if \\sve > 1; smstart sm; .endif\n"
    "  .if \\sve\n"
    "    EACH ldr, z, 30, x20, *1, mul vl; EACH ldr, p, 16, x21, *1, mul vl\n"
    "  .else\n"
    "    EACH ldr, q, 30, x20, *16\n"
    "  .endif\n"
    "  EACH ldr, x, 14, x19, *8; blr x30; EACH str, x, 14, x19, *8\n"
    "  .if \\sve\n"
    "    EACH str, z, 30, x20, *1, mul vl; EACH str, p, 16, x21, *1, mul vl\n"
    "  .else\n"
    "    EACH str, q, 30, x20, *16\n"
    "  .endif\n"
    "  .if \\sve > 1; smstop sm; .endif\n"
    "  ldp d8, d9, [sp, #32]; ldp d10, d11, [sp, #48]\n"
    "  ldp d12, d13, [sp, #64]; ldp d14, d15, [sp, #80]\n"
    "  ldp x20, x21, [sp, #16]; ldp x19, x30, [sp], #96; ret\n"
    ".endm\n"
    "HARNESS with_sve, 1; HARNESS with_neon, 0; HARNESS streaming, 2");
#else
void __hauberk_sign(void);
static harness *run;

static int keeps(void (*routine)(void), uint64_t value, void *slot) {
  enum { FUNCTION_LABEL = 0x2345 };
  static struct registers before, after;
  for (size_t at = 0; at < sizeof before; ++at)
    ((uint8_t *)&before)[at] = (uint8_t)(rand() | 1);
  before.general[11] = FUNCTION_LABEL;
  before.general[12] = value;
  before.general[13] = (uint64_t)slot;
  after = before;
  run(&after, routine);
  return memcmp(&before, &after, sizeof before) == 0;
}

__attribute__((naked)) static void change_vector(void) {
  __asm__("fmov d9, d8; ret");
}

int main(int argc, char **argv) {
  run = getauxval(AT_HWCAP) & HWCAP_SVE ? with_sve : with_neon;
  run = argc > 1 && argv[1] ? streaming : run;
  // A slot in a new region takes a mapping, and a value in no module a question to the loader.
  char *memory = mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(keeps(__hauberk_sign, (uint64_t)marker, memory + (16 << 20)));
  EXPECT(keeps(__hauberk_sign, (uint64_t)memory, memory + (32 << 20)));
  EXPECT(keeps(__hauberk_sign, (uint64_t)marker, memory + (16 << 20)));
  EXPECT(!keeps(change_vector, 0, NULL));
  return 0;
}
#endif
