// The spelling of the inline assembly of `pointers`.

#include "target/x86_64/X86.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::x86_64;

static std::string setThird(uint64_t Number) {
  return formatv(isUInt<32>(Number) ? "movl $${0}, %r9d" : "movabsq $${0}, %r9",
                 int64_t(Number));
}

static std::string setSalt(uint64_t Salt) {
  return formatv("movl $${0}, %r10d", Salt);
}

static std::string spellClaim(unsigned Kind, StringRef Register) {
  return formatv("nopq {0}({1})", Kind, Register);
}

static std::string spellFetch(uint64_t Mask) {
  return "andl $$" + std::to_string(Mask) +
         ", ${1:k}\n\tleaq ${3:c}(%rip), $0\n\tmovq ($0,$1,8), $0";
}

const Syntax &X86::syntax() const {
  static constexpr Syntax ATT{"#",
                              "call",
                              {"{rax}", "{r8}", "{r9}", "{r11}"},
                              "~{r10},~{xmm15},~{flags}",
                              "{@ccz}",
                              "i",
                              "leaq ${3:c}(%rip), %r11",
                              "%",
                              setThird,
                              setSalt,
                              spellClaim,
                              spellFetch};
  return ATT;
}
