#include "pointers/frontend/Labels.h"

#include "abi/pointers.h"
#include "pointers/graph/TypeGraph.h"

#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace clang;
using namespace hauberk::pointers;

static unsigned labelOf(unsigned Kind, uint32_t Hash) {
  return MAKE_LABEL(Kind, 1 + Hash % LABEL_TYPE_MASK);
}

Labels::Labels(ASTContext &Context, bool Strict)
    : Context(Context), Strict(Strict), Mangler(Context.createMangleContext()) {
}

/// What is left of a parameter's type when types are loose.
std::string Labels::shapeOf(QualType T) const {
  if (T->isVoidType())
    return "v";
  if (T->hasPointerRepresentation())
    return "p";
  if (T->isIncompleteType() || !T->isScalarType())
    return "r";
  return (T->isFloatingType() ? "f" : "i") +
         std::to_string(Context.getTypeSize(T));
}

unsigned Labels::ofFunction(QualType T) {
  T = T.getCanonicalType();
  unsigned &Label = Functions[T.getTypePtr()];
  if (Label)
    return Label;
  QualType Function = T->isFunctionType() ? T : T->getPointeeType();
  const auto *Prototype = Function->getAs<FunctionProtoType>();
  QualType Result = Function->castAs<FunctionType>()->getReturnType();

  std::string Name;
  llvm::raw_string_ostream Out(Name);
  auto Add = [&](QualType Part) {
    if (Strict)
      Mangler->mangleCanonicalTypeName(Part, Out);
    else
      Out << shapeOf(Part);
  };
  Add(Result);
  // `int f()` means the same in C as in C++.
  if (Prototype) {
    llvm::for_each(Prototype->param_types(), Add);
    Out << (Prototype->isVariadic() ? "..." : "");
  }
  return Label = labelOf(T->isMemberPointerType() ? POINTER_MEMBER
                                                  : POINTER_FUNCTION,
                         hashOfName(Name));
}

std::string Labels::mangle(QualType T) {
  std::string Symbol;
  llvm::raw_string_ostream Out(Symbol);
  Mangler->mangleCXXRTTIName(T, Out);
  return Symbol.substr(strlen("_ZTS"));
}

uint32_t Labels::hashOfType(QualType T) {
  uint32_t &Hash = Hashes[T.getTypePtr()];
  if (!Hash)
    Hash = hashOfName(mangle(T));
  return Hash;
}

unsigned Labels::ofVtable(const CXXRecordDecl &Class) {
  const CXXRecordDecl *Root = &Class;
  while (const auto *Base = Context.getASTRecordLayout(Root).getPrimaryBase())
    Root = Base;
  return labelOf(POINTER_VTABLE, hashOfType(Context.getCanonicalTagType(Root)));
}

/// Follows CodeGenFunction::getVTablePointers.
std::vector<unsigned> Labels::ofVtablesIn(const CXXRecordDecl &Class) {
  std::vector<unsigned> Result{ofVtable(Class)};
  llvm::SmallPtrSet<const CXXRecordDecl *, 4> VirtualBases;
  std::function<void(const CXXRecordDecl &)> AddBases =
      [&](const CXXRecordDecl &Derived) {
        for (const CXXBaseSpecifier &Edge : Derived.bases()) {
          const CXXRecordDecl *Base = Edge.getType()->getAsCXXRecordDecl();
          if (!Base->isDynamicClass() ||
              (Edge.isVirtual() && !VirtualBases.insert(Base).second))
            continue;
          if (Edge.isVirtual() ||
              Base != Context.getASTRecordLayout(&Derived).getPrimaryBase())
            Result.push_back(ofVtable(*Base));
          AddBases(*Base);
        }
      };
  AddBases(Class);
  return Result;
}
