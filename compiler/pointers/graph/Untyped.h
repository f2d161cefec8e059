// The edges that come of untyped pointers: what the program hands to code that
// may move it, what it gets from such code, and what it reaches by offsets.

#ifndef HAUBERK_POINTERS_GRAPH_UNTYPED_H
#define HAUBERK_POINTERS_GRAPH_UNTYPED_H

#include "library/Calls.h"
#include "pointers/graph/Flows.h"
#include "pointers/graph/Reach.h"

namespace hauberk::pointers {

class Untyped {
public:
  Untyped(Layouts &Layout, Reach &Types, Draft &Graph)
      : Layout(Layout), Types(Types), Graph(Graph) {}

  void assign(const clang::ValueDecl &Place, const clang::Expr &Value);
  void call(const clang::CallExpr &Call);
  void convert(const clang::CastExpr &Cast);
  /// The program gets an object of this type from code that it does not know.
  void receive(clang::QualType T);
  /// `Value` is cast to this type of function pointer.
  void callAs(clang::QualType Pointer, const clang::Expr *Value);
  /// The program reaches a code pointer as data.
  void expose(Subject Place, clang::QualType Pointer, bool IsByOffset);
  void storeThrough(const clang::Expr &Address, const clang::Expr &Value);
  /// The current function has a local function pointer of this type.
  void mayHoldSymbol(clang::QualType Pointer);
  void leaveFunction();
  void finish();

  /// The open or closed thing in which these code pointers lie.
  Subject placeOf(const clang::Expr &LValue, clang::QualType Pointer);

private:
  Vertex watch(llvm::StringRef Name);
  Vertex lookupOf(const clang::CallExpr &Call);
  void giveBy(const clang::CallExpr &Call, const Point &To);
  void fetch(const clang::CallExpr &Call, unsigned Index);
  void flowFrom(const clang::Expr &Pointer, const Point &To);
  void flowFromCall(const clang::CallExpr &Call, const Point &To);
  void flowBackTo(const clang::Expr &Pointer, const Source &From);
  void assign(const Holder &Place, const clang::Expr &Value);
  void pass(const clang::CallExpr &Call, const clang::FunctionDecl &Callee,
            unsigned Index, library::Fate Fate);
  void lookUp(clang::QualType Pointer, const clang::Expr &Value);
  void tell(Subject Receiver, const clang::Expr &Value);
  void shareWith(const clang::FunctionDecl &Function, clang::QualType Pointer);

  Layouts &Layout;
  Reach &Types;
  Draft &Graph;
  Flows Flow;
  /// Where the storage of a record goes, which its library may move.
  std::vector<std::pair<Source, Point>> Contents;
  /// The records whose storage moves with its tags, as an obstack's does.
  llvm::DenseSet<Subject> Modelled;
  /// The place and the type of each exposed pointer, and whether an offset
  /// leads there.
  std::vector<std::tuple<Subject, Subject, bool>> Exposed;
  /// The types that a computed address is cast to.
  llvm::DenseSet<Subject> Computed;
  /// The current function's calls of dlsym, and its own types of function.
  std::vector<Vertex> Lookups;
  llvm::SetVector<Subject> LocalCalls;
  /// Numbers the copies, apart from the details of any holder.
  uint32_t Copies = 1 << 16;
};

} // namespace hauberk::pointers

#endif
