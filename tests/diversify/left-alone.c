// What other code relies on stays as it is.
// RUN: for seed in 1 2 3 4 5 6; do \
// RUN:   %diversify -fhauberk-seed=$seed -O2 -S %s -o %t.s \
// RUN:     %if x86_64 %{ -fcf-protection=full %} %else %{ -mbranch-protection=bti %} && FileCheck %s < %t.s && \
// RUN:   %diversify -fhauberk-seed=$seed -O2 %s -o %t && %t || exit; \
// RUN: done
// RUN: not hauberk audit --require diversify %t | grep -x ' *exempt'
//
// RUN: clang -O2 -I%root/runtime/include %s -o %t.plain
// RUN: code() { llvm-objdump -d --no-leading-addr --disassemble-symbols=exempt $1 | sed '1,3d; /\tret/q'; }; \
// RUN:   diff <(code %t) <(code %t.plain)
#include "testing.h"

#include <hauberk.h>
#include <setjmp.h>

#define FOUR(code) code code code code

HAUBERK_EXEMPT("diversify") NOINLINE void exempt(volatile int *cells) {
  FOUR(FOUR(cells[1] = cells[2] ^ cells[3];))
}

// CHECK-LABEL: own_section:
// CHECK: {{(callq|bl).*}}setjmp
// CHECK-NEXT: {{endbr64|hint #36|bti j}}
__attribute__((section("mine"))) NOINLINE int own_section(volatile int *cells) {
  jmp_buf place;
  FOUR(cells[1] = cells[2] ^ cells[3];)
  return setjmp(place) ? 1 : cells[0];
}
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name
extern const char __start_mine[];

// A filler behind the prefix would be an invalid instruction.
NOINLINE void prefixes(void) {
#ifdef __x86_64__
  FOUR(
      FOUR(__asm__ volatile(".byte 0xf0"); __asm__ volatile("orl $0, (%rsp)");))
#endif
}

NOINLINE int returns_to_text(void) {
  __asm__ volatile(".data\n.long 1\n.text");
  return 7;
}

int main(void) {
  int cells[4] = {0};
  exempt(cells);
  prefixes();
  EXPECT(own_section(cells) == 0);
  EXPECT((const char *)own_section == __start_mine);
  EXPECT(returns_to_text() == 7);
}
