// Where a large record is passed as a pointer to the caller's copy, IR tells
// neither that nor its size. So such a parameter gets an annotation.

#include "common/Frontend.h"
#include "common/Annotations.h"
#include "common/Options.h"
#include "target/Target.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/TargetInfo.h"

using namespace clang;
using namespace hauberk;

namespace {

class RecordParameters : public DeclarationVisitor {
public:
  explicit RecordParameters(int64_t LargestInRegisters)
      : LargestInRegisters(LargestInRegisters) {}

private:
  bool VisitFunctionDecl(FunctionDecl *F) override {
    if (!F->doesThisDeclarationHaveABody() || F->isDependentContext() ||
        F->isInvalidDecl() || !Seen.insert(F).second)
      return true;
    ASTContext &Context = F->getASTContext();
    for (ParmVarDecl *Parameter : F->parameters()) {
      // Any other class must stay where its constructor has put it.
      const RecordDecl *Record = Parameter->getType()->getAsRecordDecl();
      if (!Record || Parameter->isInvalidDecl() ||
          !Record->canPassInRegisters() || !Parameter->isReferenced())
        continue;
      TypeInfoChars Info = Context.getTypeInfoInChars(Parameter->getType());
      int64_t Size = Info.Width.getQuantity();
      if (Size > LargestInRegisters)
        Parameter->addAttr(
            AnnotateAttr::CreateImplicit(Context,
                                         (ByValueAnnotation + Twine(Size) +
                                          " " + Twine(Info.Align.getQuantity()))
                                             .str(),
                                         nullptr, 0));
    }
    return true;
  }

  const int64_t LargestInRegisters;
  llvm::DenseSet<const FunctionDecl *> Seen;
};

} // namespace

static Consumer annotateRecordParameters(CompilerInstance &CI) {
  const Processor *CPU = Processor::find(CI.getTarget().getTriple());
  std::optional<unsigned> Largest =
      CPU ? CPU->passesByPointerAbove() : std::nullopt;
  if (!Largest || !options::asksFor(Cookies) || !generatesCode(CI))
    return nullptr;
  return std::make_unique<RecordParameters>(*Largest);
}

static const FrontendStep<annotateRecordParameters>
    ParametersEntry("hauberk-cookies",
                    "Marks records that are passed by value");
