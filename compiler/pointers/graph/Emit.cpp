// The type graph in the IR, once the front end's has become a section.

#include "common/Annotations.h"
#include "common/Step.h"
#include "common/Versions.h"
#include "pointers/graph/TypeGraph.h"
#include "target/Libc.h"

#include "llvm/IR/Constants.h"
#include "llvm/Object/ModuleSymbolTable.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

using Edge = TypeGraph::Edge;
using List = std::vector<uint32_t>;

static cl::opt<bool> WantsGraph("hauberk-type-graph", cl::init(true),
                                cl::Hidden,
                                cl::desc("False for the runtime's own parts"));

static constexpr StringLiteral NamesMetadata = "hauberk.nodes";
static constexpr StringLiteral TypesMetadata = "hauberk.has-types";

static auto edgesFrom(const TypeGraph &Graph, uint32_t Node) {
  return make_range(Graph.Edges.lower_bound({Node, ROW_PADDING, 0}),
                    Graph.Edges.upper_bound({Node, ROW_GIVES, UINT32_MAX}));
}

static uint32_t headerOf(const TypeGraph &Graph, uint32_t Node) {
  auto Found = Graph.Headers.find(Node);
  return Found == Graph.Headers.end() ? 0 : Found->second;
}

/// The edges that start at these nodes, or at what they lead to.
static std::set<Edge> edgesBehind(const TypeGraph &Graph,
                                  std::set<uint32_t> Live) {
  std::set<Edge> Kept;
  SmallVector<uint32_t> Work(Live.begin(), Live.end());
  Work.push_back(0);
  while (!Work.empty()) {
    uint32_t Node = Work.pop_back_val();
    for (const Edge &E : edgesFrom(Graph, Node)) {
      Kept.insert(E);
      if (E.Kind != ROW_MAKES && Live.insert(E.To).second)
        Work.push_back(E.To);
    }
  }
  return Kept;
}

/// `.symver` exports a definition under another name.
static void addVersionedNames(const Module &M, const TypeGraph &Graph,
                              std::set<Edge> &Edges) {
  if (!StringRef(assemblyOf(M)).contains(".symver"))
    return;
  ModuleSymbolTable::CollectAsmSymvers(M, [&](StringRef Name, StringRef Alias) {
    const GlobalValue *Global = M.getNamedValue(Name);
    if (!Global || Global->isDeclarationForLinker())
      return;
    uint32_t Own = hashOfName(Name),
             Public = hashOfName(Alias.split('@').first);
    Edges.insert({Public, ROW_MOVES, Own});
    Edges.insert({headerOf(Graph, Own), ROW_DEFINES, Public});
  });
}

static std::set<Edge> edgesFor(const Module &M, const TypeGraph &Graph) {
  std::set<uint32_t> Live = Graph.Roots;
  std::map<uint32_t, row_kind> Symbols;
  for (const GlobalValue &Global : M.global_values()) {
    bool IsNeeded = Global.isDeclarationForLinker();
    if (Global.hasLocalLinkage() || Global.hasAppendingLinkage() ||
        (IsNeeded && Global.use_empty()))
      continue;
    uint32_t Node =
        hashOfName(GlobalValue::dropLLVMManglingEscape(Global.getName()));
    Live.insert(Node);
    if (is_contained(Libc::of(M.getTargetTriple()).SignedTables,
                     Global.getName()))
      IsNeeded = false;
    // No other file counts on an inline function's definition.
    if (Graph.Names.count(Node) || (IsNeeded ? !edgesFrom(Graph, Node).empty()
                                             : !Global.hasLinkOnceLinkage()))
      Symbols[Node] = IsNeeded ? ROW_USES : ROW_DEFINES;
  }

  std::set<Edge> Edges = edgesBehind(Graph, std::move(Live));
  addVersionedNames(M, Graph, Edges);
  std::set<uint32_t> Mentioned = Graph.Roots;
  for (const Edge &E : Edges)
    Mentioned.insert({E.From, E.To});
  for (uint32_t Node : Mentioned)
    if (headerOf(Graph, Node) && !Symbols.count(Node))
      Edges.insert({headerOf(Graph, Node), ROW_DECLARES, Node});
  for (auto [Node, Kind] : Symbols)
    Edges.insert({Kind == ROW_DEFINES ? headerOf(Graph, Node) : 0, Kind, Node});
  return Edges;
}

/// Sources that have the same targets share a row.
static std::vector<List> rowsOf(const std::set<Edge> &Edges) {
  std::map<std::pair<row_kind, uint32_t>, List> Targets;
  for (const Edge &E : Edges)
    Targets[{E.Kind, E.From}].push_back(E.To);
  std::map<std::pair<row_kind, List>, List> Sources;
  for (auto &[Start, Ends] : Targets) {
    List &Shared = Sources[{Start.first, std::move(Ends)}];
    if (Start.second)
      Shared.push_back(Start.second);
  }
  // The first has the rows that are about this file. Each other is one row.
  std::vector<List> Parts(1);
  for (const auto &[Row, AllStarts] : Sources) {
    ArrayRef<uint32_t> Starts = AllStarts;
    do {
      ArrayRef<uint32_t> From = Starts.take_front(ROW_MOST_NODES);
      for (ArrayRef<uint32_t> Ends = Row.second; !Ends.empty();) {
        ArrayRef<uint32_t> To = Ends.take_front(ROW_MOST_NODES);
        List &Words =
            Row.first < ROW_REACHES ? Parts.front() : Parts.emplace_back();
        Words.push_back(ROW_HEAD(uint32_t(Row.first), From.size(), To.size()));
        append_range(Words, concat<const uint32_t>(From, To));
        Ends = Ends.drop_front(To.size());
      }
      Starts = Starts.drop_front(From.size());
    } while (!Starts.empty());
  }
  if (Parts.front().empty())
    Parts.front().push_back(ROW_PADDING);
  return Parts;
}

static GlobalVariable *addToSection(Module &M, const List &Words) {
  Constant *Rows = ConstantDataArray::get(M.getContext(), Words);
  auto *Part =
      new GlobalVariable(M, Rows->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Rows, "hauberk.types");
  Part->setSection(GRAPH_SECTION);
  Part->setAlignment(Align(sizeof(uint32_t)));
  return Part;
}

/// Files that include the same headers have many rows in common. The linker
/// keeps one of each.
static GlobalVariable *addShared(Module &M, const List &Row) {
  GlobalVariable *Part = addToSection(M, Row);
  StringRef Bytes =
      cast<ConstantDataArray>(Part->getInitializer())->getRawDataValues();
  Part->setComdat(M.getOrInsertComdat(
      (GRAPH_SECTION "." + Twine::utohexstr(xxh3_64bits(Bytes))).str()));
  return Part;
}

static void keepNames(Module &M, const TypeGraph &Graph) {
  LLVMContext &Context = M.getContext();
  for (const auto &[Node, Name] : Graph.Names)
    M.getOrInsertNamedMetadata(NamesMetadata)
        ->addOperand(
            MDNode::get(Context, {ConstantAsMetadata::get(ConstantInt::get(
                                      Type::getInt64Ty(Context), Node)),
                                  MDString::get(Context, Name)}));
}

/// Runs after optimisation, but before any link.
static bool emitGraph(Module &M) {
  std::optional<StringRef> Text = takeCarrier(M, TypeGraph::Carrier);
  if (!Text || !WantsGraph)
    return Text.has_value();

  TypeGraph Graph = TypeGraph::decode(*Text);
  std::set<Edge> Edges = edgesFor(M, Graph);
  std::vector<List> Parts = rowsOf(Edges);
  GlobalVariable *Section = addToSection(M, Parts.front());
  SmallVector<GlobalValue *> Used{Section};
  for (const List &Row : drop_begin(Parts))
    Used.push_back(addShared(M, Row));
  if (any_of(Edges, [](const Edge &E) { return E.Kind != ROW_DEFINES; }))
    Section->setMetadata(TypesMetadata, MDNode::get(M.getContext(), {}));
  appendToUsed(M, Used);
  keepNames(M, Graph);
  return true;
}

static const ModuleStep<emitGraph> GraphStep("hauberk-pointers-graph");

bool hauberk::pointers::hasTypesInGraph(const Module &M) {
  return any_of(M.globals(), [](const GlobalVariable &Global) {
    return Global.hasSection() && Global.hasMetadata(TypesMetadata);
  });
}

DenseMap<uint64_t, StringRef> hauberk::pointers::namesOfNodes(const Module &M) {
  DenseMap<uint64_t, StringRef> Names{
      {NODE_COROUTINES, "the frames of coroutines"}};
  if (const NamedMDNode *All = M.getNamedMetadata(NamesMetadata))
    for (const MDNode *Entry : All->operands())
      Names[mdconst::extract<ConstantInt>(Entry->getOperand(0))
                ->getZExtValue()] =
          cast<MDString>(Entry->getOperand(1))->getString();
  return Names;
}
