//! The nodes that are open, visible or owned in their own right, given the modules of a process.

use super::spread::State;
use super::{Kind, Module};
use crate::libc;
use hauberk_elf::{Node, RowKind, abi, symbol_node};
use rustc_hash::{FxHashMap, FxHashSet};

/// The nodes that are open in any process.
pub const FIXED: [(Node, Root); 3] = [
    (abi::NODE_UNTYPED, Root::Untyped),
    (abi::NODE_SENT, Root::Sent),
    (abi::NODE_SHARED_MEMORY, Root::SharedMemory),
];

/// What gives a node its state. A module that is named here is unhardened, unless it says otherwise.
#[derive(Clone, Copy)]
pub enum Root<'a> {
    Untyped,
    Sent,
    SharedMemory,
    Plugin(&'a Module),
    /// Hardened code uses the symbol, and none defines it. This module does, if any.
    Undefined(Option<&'a Module>),
    /// A hardened module knows the symbol, and this one imports it.
    Imported(&'a Module),
    /// A hardened module knows the symbol, and this one defines it.
    Defined(&'a Module),
    /// An import of a file whose libraries are not known.
    Unresolved,
    /// An unhardened object that is linked into this hardened module has the symbol.
    Shared(&'a Module),
    /// This module can look up any export of a library.
    LookedUp(&'a Module),
    /// This module looks up names, and has that of the symbol.
    Spelled(&'a Module),
    /// Hardened code receives the type, and none makes it.
    Unmade,
    /// The symbol is exported to a user that is only supposed.
    Exported,
}

impl Root<'_> {
    pub fn state(self) -> State {
        match self {
            Self::Untyped | Self::Sent | Self::SharedMemory => State::Open,
            Self::Undefined(_) => State::Owned,
            Self::Unmade => State::Unmade,
            _ => State::Visible,
        }
    }
}

type Roots<'a> = Vec<(Node, Root<'a>)>;

fn targets(modules: &[Module], kind: RowKind) -> impl Iterator<Item = (Node, &Module)> {
    modules.iter().flat_map(move |module| {
        let rows = module.rows.iter().filter(move |row| row.kind == kind);
        (rows.flat_map(|row| &row.targets)).map(move |&node| (node, module))
    })
}

fn hardened(modules: &[Module]) -> impl Iterator<Item = &Module> {
    modules.iter().filter(|module| module.is_hardened())
}

/// The symbols that hardened code shares with other code. `is_alone` says that the libraries are not known.
pub fn symbols(modules: &[Module], is_alone: bool) -> Roots<'_> {
    let (mut foreign, mut definers) = (FxHashMap::default(), FxHashMap::default());
    for module in modules.iter().filter(|module| !module.is_hardened()) {
        for symbol in &module.symbols {
            let root = if symbol.is_defined {
                definers.entry(symbol.node).or_insert(module);
                Root::Defined(module)
            } else {
                Root::Imported(module)
            };
            foreign.entry(symbol.node).or_insert(root);
        }
    }
    let all_symbols = || hardened(modules).flat_map(|module| &module.symbols);
    let provided = all_symbols().filter(|symbol| symbol.is_defined);
    let provided = provided.map(|it| it.node).chain(definers.keys().copied());
    let provided = FxHashSet::from_iter(provided);
    let imports = hardened(modules).flat_map(Module::imports);
    let mut missing = FxHashSet::from_iter(imports.filter(|node| !provided.contains(node)));
    if is_alone {
        for node in missing.drain() {
            foreign.entry(node).or_insert(Root::Unresolved);
        }
    }

    let defined = FxHashSet::from_iter(targets(modules, RowKind::Defines).map(|(node, _)| node));
    let undefined = (targets(modules, RowKind::Uses).map(|(node, _)| node))
        .filter(|node| !defined.contains(node) && !missing.contains(node))
        .map(|node| (node, Root::Undefined(definers.get(&node).copied())));
    let watched = targets(modules, RowKind::Watches).map(|(node, _)| node);
    let known = all_symbols().map(|symbol| symbol.node).chain(watched);
    let common = known.filter_map(|node| Some((node, *foreign.get(&node)?)));
    let shared = targets(modules, RowKind::Shares).map(|(node, it)| (node, Root::Shared(it)));
    undefined.chain(common).chain(shared).collect()
}

/// What follows from `dlopen` and `dlsym`. Without a program, it is not known what was loaded how.
pub fn run_time_linking(modules: &[Module]) -> Roots<'_> {
    let mut roots = Vec::new();
    let lookers = || (modules.iter()).filter_map(|it| Some((it, it.spelled.as_ref()?)));
    for (looker, spelled) in lookers() {
        let exports = hardened(modules).flat_map(Module::exports);
        let found = exports.filter(|node| spelled.contains(node));
        roots.extend(found.map(|node| (node, Root::Spelled(looker))));
    }
    let programs = Vec::from_iter(modules.iter().filter(|module| module.is_program()));
    if programs.is_empty() {
        return roots;
    }

    let is_initial = initial(modules);
    let is_hardened = programs.iter().all(|program| program.is_hardened());
    let offered = FxHashSet::from_iter(programs.iter().flat_map(|program| program.exports()));
    let looker = lookers().next().map(|(looker, _)| looker);
    // A library that the program starts with is no plugin of another such library.
    let host = (modules.iter().zip(&is_initial))
        .find(|&(it, &is_initial)| it.spelled.is_some() && (it.is_program() || !is_initial))
        .map(|(host, _)| host);
    for (module, is_initial) in modules.iter().zip(is_initial) {
        if module.kind != Kind::SharedObject {
            continue;
        }
        if module.is_hardened() {
            let looker = if is_initial {
                host.filter(|_| !is_hardened)
            } else {
                looker.filter(|_| !is_hardened || !module.imports().any(|it| offered.contains(&it)))
            };
            if let Some(looker) = looker {
                roots.extend(module.exports().map(|node| (node, Root::LookedUp(looker))));
            }
        } else if !is_initial
            && !libc::is_its_own(module)
            && !modules.iter().any(|it| needs(it, module))
        {
            roots.push((abi::NODE_PLUGIN, Root::Plugin(module)));
        }
    }
    roots
}

/// Whether the modules are a process with no unhardened code at all, not even libc's.
pub fn is_wholly_hardened(modules: &[Module]) -> bool {
    let libc = symbol_node(abi::GRAPH_LIBC_SYMBOL.as_bytes());
    modules.iter().any(Module::is_program)
        && modules.iter().all(Module::is_hardened)
        && targets(modules, RowKind::Shares).next().is_none()
        && targets(modules, RowKind::Defines).any(|(node, _)| node == libc)
}

pub fn received_types<'a>(modules: &[Module]) -> Roots<'a> {
    let received = targets(modules, RowKind::Receives);
    received.map(|(node, _)| (node, Root::Unmade)).collect()
}

fn needs(module: &Module, library: &Module) -> bool {
    (module.needed.iter()).any(|name| library.aliases.contains(name))
}

/// For each module, whether the process starts with it.
fn initial(modules: &[Module]) -> Vec<bool> {
    let mut marks = Vec::from_iter(modules.iter().map(|it| it.is_initial || it.is_program()));
    let mut work = Vec::from_iter((0..modules.len()).filter(|&index| marks[index]));
    while let Some(user) = work.pop() {
        for (index, library) in modules.iter().enumerate() {
            if !marks[index] && needs(&modules[user], library) {
                marks[index] = true;
                work.push(index);
            }
        }
    }
    marks
}
