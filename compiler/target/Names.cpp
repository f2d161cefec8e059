#include "target/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;
using namespace hauberk;

Names::Names(StringRef Architecture) {
  std::string Problem;
  const Target *Found =
      TargetRegistry::lookupTarget(Triple(Architecture), Problem);
  assert(Found && "machine code is being made without the back end");
  Instructions = Found->createMCInstrInfo();
  Registers = Found->createMCRegInfo(Triple(Architecture));
}

template <typename Table>
static unsigned numberOf(const std::string &Name, const Table &Info,
                         unsigned Count) {
  for (unsigned Number = 0; Number < Count; ++Number)
    if (StringRef Each = Info.getName(Number);
        *Each.data() == Name[0] && Each == Name)
      return Number;
  reportFatalInternalError("hauberk: this LLVM has no " + Twine(Name));
}

unsigned Names::opcode(const std::string &Name) const {
  return numberOf(Name, *Instructions, Instructions->getNumOpcodes());
}

MCRegister Names::reg(const std::string &Name) const {
  return numberOf(Name, *Registers, Registers->getNumRegs());
}

SmallVector<MCRegister> Names::registers(StringRef All) const {
  SmallVector<MCRegister> Found;
  for (StringRef Name : split(All, ' '))
    Found.push_back(reg(Name.str()));
  return Found;
}
