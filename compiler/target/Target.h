// All that the protections know of the processor. They decide what goes where,
// and a Processor gives them the registers and the instructions for it.

#ifndef HAUBERK_TARGET_TARGET_H
#define HAUBERK_TARGET_TARGET_H

#include "common/Random.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/IR/IRBuilder.h"

namespace hauberk {

/// The registers, by their roles.
struct Registers {
  /// The base pointer finds a frame that is both realigned and variable.
  llvm::MCRegister StackPointer, FramePointer, BasePointer, Flags;
  /// A MAC routine takes its operands in these two, and leaves the tag in the
  /// first. It destroys the flags, `Destroyed` and `VectorScratch`.
  llvm::MCRegister Tag, Scratch;
  /// The window of return addresses (returns/Window.h).
  llvm::MCRegister Older, Newest;
  /// A routine of `pointers` takes its value in the first, and answers there.
  llvm::MCRegister Pointer, Slot;
  /// Where a call leaves the return address. None if it goes on the stack.
  llvm::MCRegister Link;
  /// The general registers that a routine destroys, `Tag` and `Scratch` too.
  llvm::SmallVector<llvm::MCRegister> Destroyed;
  /// The names of each such vector register, the widest first.
  llvm::SmallVector<llvm::SmallVector<llvm::MCRegister>, 2> VectorScratch;
  /// The general registers that a C function need not preserve, and the vector
  /// registers. Those that the allocator takes last come first.
  llvm::SmallVector<llvm::MCRegister> Volatile, Vector;
  /// All the general registers, whole.
  llvm::SmallVector<llvm::MCRegister> General;
  /// Those that a filler may overwrite where they are dead.
  llvm::SmallVector<llvm::MCRegister> Fillable;
  /// Whether each write to a register's low part clears the rest.
  bool WritesAreWhole = false;

  /// Adds all that a routine destroys to an instruction's results, but for the
  /// flags. Nothing may read them, except `Result`.
  void addDestroyed(const llvm::MachineInstrBuilder &Call,
                    llvm::MCRegister Result = {}) const;
};

/// Where a word is: in a register, or in memory.
struct Home {
  llvm::MachineOperand Base;
  int64_t Offset = 0;
  bool InMemory = true;

  static Home in(llvm::MCRegister R) { return {at(R).Base, 0, false}; }
  static Home at(llvm::MCRegister Base, int64_t Offset = 0) {
    return {llvm::MachineOperand::CreateReg(Base, /*isDef=*/false), Offset};
  }
  static Home ofObject(int FrameIndex) {
    return {llvm::MachineOperand::CreateFI(FrameIndex)};
  }
};

/// A point at which instructions are inserted.
struct Cursor {
  Cursor(llvm::MachineBasicBlock &Block, llvm::MachineBasicBlock::iterator At,
         const llvm::DebugLoc &Location = {})
      : Block(&Block), At(At), Location(Location) {}
  explicit Cursor(llvm::MachineInstr &Before)
      : Cursor(*Before.getParent(), Before, Before.getDebugLoc()) {}

  llvm::MachineInstrBuilder add(unsigned Opcode) const;
  void describe(const llvm::MCCFIInstruction &Rule) const;

  llvm::MachineBasicBlock *Block;
  llvm::MachineBasicBlock::iterator At;
  llvm::DebugLoc Location;
  unsigned Flags = llvm::MachineInstr::NoFlags;
};

/// What a filler may overwrite. By default that is nothing.
struct DeadRegisters {
  /// A bit for each of Registers::Fillable.
  unsigned Fillable = 0;
  bool Flags = false;

  /// One of `All` whose bit is set.
  llvm::MCRegister pick(llvm::ArrayRef<llvm::MCRegister> All,
                        Random &Dice) const;
};

/// What a routine of `pointers` answers: nothing, an i1, an i64 or two of
/// those.
enum class Answer : uint8_t { None, Flag, Witness, WitnessAndLabel };

/// What a piece of our own inline assembly means for `pointers`.
struct OwnAssembly {
  /// The register that must be trusted, if any.
  llvm::Register Needs;
  /// For a claim, which one (abi/pointers.h). It leaves its register as it is.
  unsigned Claim = 0;
};

/// How the inline assembly of `pointers` is spelled.
struct Syntax {
  llvm::StringLiteral Comment, Call;
  /// The registers of a routine's operands, as constraints name them.
  std::array<llvm::StringLiteral, 4> Operands;
  /// The constraints for what else it changes, its zero flag, and a symbol.
  llvm::StringLiteral Changes, ZeroFlag, Symbol;
  /// Puts the address of symbol $3 in the last of those registers.
  llvm::StringLiteral SiteAddress;
  /// What stands before a register's name.
  llvm::StringLiteral RegisterPrefix;
  /// These put a number in the third register, and in that for a salt.
  std::string (*SetThird)(uint64_t), (*SetSalt)(uint64_t);
  std::string (*Claim)(unsigned Kind, llvm::StringRef Register);
  /// Masks $1, and loads that word of the table $3 into $0.
  std::string (*Fetch)(uint64_t Mask);
};

/// The window's entry for a frame with a frame pointer (abi/window.h).
class FrameEntries {
protected:
  using Block = llvm::MachineBasicBlock;
  using Reg = llvm::MCRegister;
  ~FrameEntries() = default;

public:
  /// Its two halves. Each jumps if its half does not fit.
  virtual void packFramePointer(const Cursor &Code, Reg To,
                                Block &TooFar) const = 0;
  virtual void packAddress(const Cursor &Code, Reg To, const Home &Slot,
                           Block &TooHigh) const = 0;
  virtual void add(const Cursor &Code, Reg To, Reg A, Reg B) const = 0;
  /// The return address and the saved frame pointer, from such an entry.
  virtual void unpackAddress(const Cursor &Code, Reg To, Reg Entry) const = 0;
  virtual void unpackFramePointer(const Cursor &Code, Reg To,
                                  Reg Entry) const = 0;
};

class Processor {
protected:
  using Instr = llvm::MachineInstr;
  using Built = llvm::MachineInstrBuilder;
  using Block = llvm::MachineBasicBlock;
  using Reg = llvm::MCRegister;
  using Name = llvm::StringRef;
  using Value = llvm::Value;
  ~Processor() = default;

public:
  /// Null for a target that Hauberk does not support.
  static const Processor *find(const llvm::Triple &Target);
  /// Ends the compile with checkSupport()'s error if there is none.
  static const Processor &of(const llvm::Function &F);
  static const Processor &of(const llvm::MachineFunction &MF);
  static const Processor &of(const llvm::IRBuilderBase &B);
  static llvm::Error checkSupport(const llvm::Triple &Target);

  virtual const Registers &registers() const = 0;
  /// The widest name of a register.
  virtual Reg whole(Reg Part, const llvm::TargetRegisterInfo &Info) const = 0;
  /// LLVM's name of the vector extension that the runtime's routines need.
  virtual Name vectorFeature() const = 0;
  /// Whether a C function of this name loads a vector, or stores one.
  virtual bool isVectorAccess(Name Intrinsic, bool Stores) const = 0;
  /// Where the C++ ABI marks a pointer to a virtual member: in the lowest bit
  /// of its adjustment, or else of its offset into the vtable.
  virtual bool marksVirtualInAdjustment() const = 0;
  /// How many words a C function gets in general registers.
  virtual unsigned argumentRegisters() const = 0;
  /// The same for a function that may have another convention, or fewer.
  virtual unsigned argumentRegisters(const llvm::Function &F) const = 0;
  /// The size above which a record is passed as a pointer to the caller's copy.
  /// None if the call itself copies it.
  virtual std::optional<unsigned> passesByPointerAbove() const = 0;
  virtual unsigned vaListSize() const = 0;
  virtual bool isInterruptHandler(const llvm::Function &F) const = 0;
  /// Whether a call of this symbol stands for an indirect call.
  virtual bool isIndirectThunk(Name Symbol) const = 0;
  /// Whether inline assembly names a call, or the stack pointer.
  virtual bool namesCallOrStack(Name Assembly) const = 0;
  /// Whether assembly names a return, or a jump through a pointer.
  virtual bool namesIndirectBranch(Name Assembly) const = 0;
  /// The module flags by which LLVM marks an object as fit for the processor's
  /// landing pads and shadow stack.
  virtual std::array<Name, 2> markFlags() const = 0;
  virtual bool isLandingPad(const Instr &MI) const = 0;
  /// Whether this is no call, yet may save or load registers that it does not
  /// name.
  virtual bool hidesRegisterUse(const Instr &MI) const = 0;

  /// Where the return address is at a function's entry and exits.
  virtual Home returnAddress() const = 0;
  /// Its slot, as an object of the frame, where the call has made that slot.
  virtual std::optional<int>
  returnAddressObject(llvm::MachineFunction &MF) const = 0;
  /// Keeps a place across frame lowering. Afterwards the marker tells where the
  /// return address lies there, if it is in memory at all.
  virtual Built mark(const Cursor &Code) const = 0;
  virtual std::optional<Home> slotAt(const Instr &Marker) const = 0;
  /// The distance from the stack pointer to the frame pointer, between calls
  /// and before a shift. It holds for a frame of fixed depth.
  virtual int64_t framePointerDepth(const llvm::MachineFunction &MF,
                                    const Home &Slot) const = 0;
  /// Whether the frame's size may depend on that of the vector registers.
  virtual bool hasScalableFrame(const llvm::Function &F) const = 0;
  /// Whether the frame may need the base pointer, once it is variable.
  virtual bool mayNeedBasePointer(const llvm::MachineFunction &MF) const = 0;
  /// Whether this is a tail call that puts the return address elsewhere.
  virtual bool movesReturnAddress(const Instr &Exit) const = 0;

  virtual bool readsJumpTable(const Instr &MI) const = 0;
  /// The register that is scaled in such an instruction, if any.
  virtual Reg indexRegister(const Instr &MI) const = 0;

  /// `To` is a general register, or the low word of a vector register.
  virtual Built load(const Cursor &Code, Reg To, const Home &From) const = 0;
  virtual void loadAddress(const Cursor &Code, Reg To,
                           const Home &Of) const = 0;
  virtual void clear(const Cursor &Code, Reg R, bool KeepFlags) const = 0;
  /// Puts a register of any width in a new slot of the frame.
  virtual Home save(const Cursor &Code, Reg Whole) const = 0;
  virtual void restore(const Cursor &Code, Reg Whole,
                       const Home &From) const = 0;
  /// Makes the parts of an instruction that works on a word in a spill slot: a
  /// reload into `R`, the instruction on that, and a spill, as far as it needs
  /// them. False if it cannot.
  virtual bool unfold(Instr &MI, Reg R,
                      llvm::SmallVectorImpl<Instr *> &Parts) const = 0;
  /// Both take general registers, and may change the flags and the link.
  virtual void jumpIfDiffers(const Cursor &Code, const Home &A, Reg B,
                             Block &To) const = 0;
  virtual void jumpOnZero(const Cursor &Code, Reg R, bool IfZero,
                          Block &To) const = 0;
  /// Unsigned, for the index of the jump table that is read next.
  virtual void jumpIfAbove(const Cursor &Code, Reg R, int32_t Limit,
                           Block &To) const = 0;
  /// Ends a block with an instruction that faults.
  virtual void trap(Block &B) const = 0;
  /// A no-op that holds a number for the runtime to read.
  virtual void note(const Cursor &Code, int32_t Number) const = 0;
  /// Calls a hidden function of the runtime. It has no register mask: the
  /// caller adds what the routine reads and writes.
  virtual Built call(const Cursor &Code, Name Routine) const = 0;
  /// Jumps to `Routine` with the address of `Shape`, and with that of `Real`,
  /// which may be null (docs/formats.md).
  virtual void writePersonalityThunk(llvm::AsmPrinter &Printer,
                                     const llvm::MCSymbol &Shape,
                                     const llvm::MCSymbol *Real,
                                     const llvm::MCSymbol &Routine) const = 0;

  /// Null where a function checks its own frame pointer, and not its caller's.
  virtual const FrameEntries *frameEntries() const = 0;
  /// Follows the call of a fill.
  virtual void jumpIfRefused(const Cursor &Code, Block &To) const = 0;
  /// The window's area takes three steps: before code is selected, before frame
  /// lowering, and after it. The last gives the distance from the return
  /// address to the area. The prologue then stores the window, and no epilogue
  /// loads it.
  virtual void prepareFrame(llvm::Function &F) const = 0;
  virtual void requestArea(llvm::MachineFunction &MF) const = 0;
  virtual int64_t finishArea(llvm::MachineFunction &MF) const = 0;
  /// In the place of an area: has frame lowering leave this register alone.
  virtual void keepOutOfFrame(llvm::MachineFunction &MF, Reg R) const = 0;

  virtual const Syntax &syntax() const = 0;
  /// Calls a routine of `pointers` with up to four operands. It is inline
  /// assembly, so that the register allocator knows how little it changes. A
  /// null operand leaves its register out.
  Value *callRoutine(llvm::IRBuilderBase &B, Name Routine,
                     llvm::ArrayRef<Value *> Operands, Answer Kind,
                     bool UsesMemory) const;
  /// The same for a check, whose site lies in a constant. Gives the witness.
  Value *check(llvm::IRBuilderBase &B, Value *Pointer, Value *Slot,
               llvm::GlobalVariable &Site) const;
  /// Gives the i64 again, as the claim's result.
  Value *claim(llvm::IRBuilderBase &B, Value *Word, unsigned Kind) const;
  /// Masks the index and loads that word of the table, with nothing between.
  Value *fetch(llvm::IRBuilderBase &B, llvm::GlobalVariable &Table,
               Value *Index, uint64_t Mask) const;
  /// Two of those for machine code. The caller adds the routine's registers.
  void claim(const Cursor &Code, Reg R, unsigned Kind) const;
  Built callRoutine(const Cursor &Code, Name Routine,
                    std::optional<unsigned> Salt) const;
  /// None unless one of these has made the instruction.
  std::optional<OwnAssembly> ownAssembly(const Instr &MI) const;

  /// Lowers the stack pointer by a random amount. It changes the registers that
  /// a MAC routine does.
  void shiftStack(const Cursor &Code) const;
  virtual void lowerStack(const Cursor &Code, Reg By) const = 0;

  /// After frame lowering: mends what LLVM's stack-clash probes lack.
  virtual bool mendProbes(llvm::MachineFunction &MF) const = 0;

  /// Inserts one random instruction that has no effect.
  virtual void insertFiller(const Cursor &Code, DeadRegisters Dead,
                            Random &Dice) const = 0;
  /// Whether the instruction has to stay right behind what precedes it.
  virtual bool clingsToPrevious(const Instr &MI) const = 0;
  /// How many bytes it counts for in the gap between two fillers.
  virtual unsigned estimateSize(const Instr &MI) const = 0;
  /// Takes another encoding of the same instruction, if there is one.
  virtual void reencode(Instr &MI) const = 0;
};

/// Whether the function may use the processor's vectorFeature().
bool hasVectorRegisters(const llvm::MachineFunction &MF);

} // namespace hauberk

#endif
