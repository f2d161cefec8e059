#include "zero/Explain.h"

#include "common/IR.h"
#include "common/Options.h"
#include "common/TextFile.h"
#include "zero/analysis/Analysis.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

static constexpr StringLiteral SubjectName = "hauberk-subject",
                               WhyName = "hauberk-why",
                               LikelyName = "hauberk-likely";
static constexpr StringLiteral OnlySlack =
    "only the slack after its end, which realloc could bring to light";

StringMap<std::string> &zero::subjectsOfCalls() {
  static StringMap<std::string> Subjects;
  return Subjects;
}

bool zero::wantsExplanations(LLVMContext &Context) {
  return options::Lint || Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled(RemarkName);
}

static StringRef attribute(const CallInst &Site, StringRef Name) {
  return Site.getAttributes().getFnAttr(Name).getValueAsString();
}

void zero::setSubject(CallInst &Site, StringRef Subject) {
  Site.addFnAttr(Attribute::get(Site.getContext(), SubjectName, Subject));
}

void Explanation::attachTo(CallInst &Site) const {
  Site.addFnAttr(Attribute::get(Site.getContext(), WhyName, Text));
  Site.addFnAttr(
      Attribute::get(Site.getContext(), LikelyName, IsLikelyLeak ? "1" : ""));
}

bool Explanation::isOn(const CallInst &Site) {
  return !attribute(Site, WhyName).empty();
}

namespace {

/// The fields of a subject's type, which repeat through an array.
struct Layout {
  explicit Layout(StringRef Subject) {
    SmallVector<StringRef> Lines;
    Subject.split(Lines, '\n');
    if (Lines.size() < 2 || Lines[1].getAsInteger(10, Size))
      return;
    for (StringRef Line : drop_begin(Lines, 2)) {
      int64_t From = 0, To = 0;
      if (!Line.consumeInteger(10, From) && Line.consume_front(" ") &&
          !Line.consumeInteger(10, To))
        Fields.emplace_back(Bytes(From, To), Line.ltrim());
    }
  }

  SmallVector<std::string> namesOf(const Bytes &Unsafe) const {
    SmallVector<std::string> Names;
    for (const auto &[Place, Name] : Fields) {
      Bytes Hit = Place & Unsafe;
      if (!Hit.empty())
        Names.push_back(((Hit == Place ? "" : "part of ") + Name).str());
    }
    return Names;
  }

  int64_t Size = 0;
  SmallVector<std::pair<Bytes, StringRef>> Fields;
};

} // namespace

static std::string listed(ArrayRef<std::string> Items) {
  constexpr size_t Most = 6;
  std::string Text = join(Items.take_front(Most), ", ");
  if (Items.size() > Most)
    Text += " and " + utostr(Items.size() - Most) + " more";
  return Text;
}

static std::string describe(const Bytes &Unsafe, const Layout &Type) {
  SmallVector<std::string> Runs;
  for (size_t Index = 0; Index < Unsafe.runs(); ++Index) {
    auto [From, To] = Unsafe.run(Index);
    std::string Last = To >= Bytes::Far / 2 ? "end" : itostr(To - 1);
    Runs.push_back(itostr(From) + (To - From > 1 ? "-" + Last : ""));
  }
  std::string Text =
      (Unsafe.to() - Unsafe.from() > 1 ? "bytes " : "byte ") + listed(Runs);
  if (SmallVector<std::string> Names = Type.namesOf(Unsafe); !Names.empty())
    Text += " (" + listed(Names) + ")";
  return Text;
}

static std::string placeOf(const Instruction &I) {
  const DebugLoc &Where = I.getDebugLoc();
  if (!Where || !Where.getLine())
    return "";
  return (" at " + Where->getFilename() + ":" + Twine(Where.getLine())).str();
}

static std::string calleeOf(const CallBase &Call) {
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (!Callee)
    return Call.isInlineAsm() ? "inline assembly" : "an indirect call";
  return readableName(library::plainName(*Callee));
}

static std::string step(const Exposure &E) {
  const Instruction &I = *E.At;
  const auto *Call = dyn_cast<CallBase>(&I);
  if (E.Kind == Sink::Budget && !E.Then)
    return "used in a function that is too much to follow";
  if (isFill(&I))
    return "reachable through an earlier pointer";
  std::string Text = "used in a way that cannot be followed";
  if (isa<MemTransferInst>(I))
    Text = E.Then ? "copied" : "copied to where they cannot be followed";
  else if (Call && E.Then)
    Text = "passed to " + calleeOf(*Call);
  else if (Call && E.Kind == Sink::Lost)
    Text = "passed to " + calleeOf(*Call) + ", which cannot be followed,";
  else if (Call)
    Text = (E.Kind == Sink::Output ? "sent by " : "read by ") + calleeOf(*Call);
  else if (isa<StoreInst>(I))
    Text = E.Then ? "copied" : "put where they cannot be followed";
  else if (isa<ReturnInst>(I))
    Text = "returned";
  else if (isa<PtrToIntInst>(I))
    Text = "reachable through an integer";
  else if (I.mayReadFromMemory())
    Text = isa<LoadInst>(I) && any_of(I.users(), IsaPred<ReturnInst>)
               ? "returned by value"
               : "read";
  std::string Place = placeOf(I);
  return Place.empty() ? StringRef(Text).rtrim(',').str() : Text + Place;
}

Explanation zero::explain(const CallInst &Site, const Accesses &Object,
                          ArrayRef<Exposure> Exposures) {
  if (Exposures.empty())
    return {OnlySlack.str()};
  auto IsLikely = [&](const Exposure &E) {
    return E.Kind == Sink::Output && !E.AsString && !E.Untouched.empty() &&
           constantOf(E.Where.Start) && E.Where.Length &&
           (constantOf(E.Where.Length) || E.Where.Length == Object.Size);
  };
  const auto *Likely = find_if(Exposures, IsLikely);
  const Exposure &Shown = Likely == Exposures.end() ? Exposures[0] : *Likely;
  Layout Type(attribute(Site, SubjectName));
  // The optimiser may have cut a variable into pieces.
  if (isa<AllocaInst>(Object.Root) &&
      constantOf(Object.Size).value_or(Type.Size) < Type.Size)
    Type.Fields.clear();
  Bytes Unsafe = (IsLikely(Shown) ? Shown.Untouched : Shown.Unsafe) &
                 Bytes(0, constantOf(Object.Size).value_or(Bytes::Far));
  SmallVector<std::string> Way;
  for (const Exposure *E = &Shown; E; E = E->Then)
    Way.push_back(step(*E));
  return {(Unsafe.empty() ? "bytes" : describe(Unsafe, Type)) +
              " may be unwritten when " + join(Way, ", then "),
          IsLikely(Shown)};
}

/// A line for crates/lint.
static void print(StringRef Rule, const DebugLoc &Where, const Twine &Message) {
  if (!Where || !Where.getLine())
    return;
  SmallString<0> File = Where->getFilename();
  sys::path::make_absolute(Where->getDirectory(), File);
  outs() << json::Value(json::Object{{"id", Rule},
                                     {"file", jsonText(File)},
                                     {"line", Where.getLine()},
                                     {"column", Where.getCol()},
                                     {"message", jsonText(Message.str())}})
         << '\n';
}

static void say(StringRef Subject, const Explanation &Why,
                const DebugLoc &Where, const Instruction &Near,
                bool AwaitsLink) {
  StringRef Name = Subject.split('\n').first;
  if (options::Lint) {
    // The front end describes only the program's own allocations.
    if (Subject.contains('\n') && Why.Text != OnlySlack)
      print(Why.IsLikelyLeak ? "leak" : "unproved", Where,
            Name + ": " + Why.Text);
    return;
  }
  OptimizationRemark Remark(RemarkName, Why.IsLikelyLeak ? "Leak" : "Unproved",
                            Where, Near.getParent());
  Remark << "zeroed " << (Name.empty() ? "an allocation" : Name) << ": "
         << Why.Text << (Why.IsLikelyLeak ? "; this is likely a leak" : "")
         << (AwaitsLink ? "; the link may yet prove it safe" : "");
  Near.getContext().diagnose(Remark);
}

void zero::report(CallInst &Site, Instruction &Fill, bool AwaitsLink) {
  Explanation Why{attribute(Site, WhyName).str(),
                  !attribute(Site, LikelyName).empty()};
  if (Why.Text.empty())
    Why.Text = policyOf(Site) == Policy::All ? "that is the policy"
                                             : "it is too much to follow";
  say(attribute(Site, SubjectName), Why,
      Site.getDebugLoc() ? Site.getDebugLoc() : Fill.getDebugLoc(), Fill,
      AwaitsLink);
}

void zero::reportScalar(StringRef Subject, Instruction &Store,
                        Instruction &Read) {
  say(Subject, {"it may be unwritten when read" + placeOf(Read)},
      Store.getDebugLoc() ? Store.getDebugLoc() : Read.getDebugLoc(), Store,
      /*AwaitsLink=*/false);
}

void zero::reportLoop(CallInst &Site, uint64_t Size) {
  StringRef Subject = attribute(Site, SubjectName);
  if (Subject.contains('\n'))
    print("zeroed-in-loop", Site.getDebugLoc(),
          Subject.split('\n').first + ": " + Twine(Size) +
              " bytes are zeroed in each round of a loop");
}

/// Counts the objects that are zeroed, once the optimiser is done with them.
void zero::reportTotals(Module &M) {
  SmallVector<CallInst *> Sites = callsOf(M, Marker::Byte);
  if (Sites.empty() ||
      !M.getContext().getDiagHandlerPtr()->isAnalysisRemarkEnabled(RemarkName))
    return;
  // The optimiser turns a short fill into arithmetic and stores.
  SetVector<Value *> Bytes(from_range, Sites);
  SmallVector<const Value *> Targets;
  unsigned Blocks = 0;
  for (size_t Next = 0; Next < Bytes.size(); ++Next) {
    for (User *U : Bytes[Next]->users()) {
      if (isBlockFill(U))
        ++Blocks;
      else if (auto *Set = dyn_cast<MemSetInst>(U))
        getUnderlyingObjects(Set->getRawDest(), Targets);
      else if (auto *Store = dyn_cast<StoreInst>(U))
        getUnderlyingObjects(Store->getPointerOperand(), Targets);
      else if (!isa<CallBase, LoadInst, CmpInst>(U))
        Bytes.insert(U);
    }
  }
  SmallPtrSet<const Value *, 16> Filled(from_range, Targets);
  unsigned Zeroed = 0, All = 0;
  for (Function &F : M)
    for (AllocaInst *Local : allOf<AllocaInst>(F)) {
      ++All;
      Zeroed += Filled.contains(Local);
    }
  M.getContext().diagnose(
      OptimizationRemarkAnalysis(RemarkName, "Totals", DiagnosticLocation(),
                                 Sites.front()->getParent())
      << ("in all, zeroed " + Twine(Zeroed) + " of " + Twine(All) +
          " stack objects, and " + Twine(Blocks) + " heap blocks")
             .str());
}
