//! What one file brings to the question of which types are open.

use super::Kind;
use anyhow::Result;
use hauberk_elf::{
    CheckCount, Headers, Image, Linkage, Node, PlacedObject, Protection, Record, Row, symbol_node,
};
use object::read::elf::ProgramHeader;
use object::{LittleEndian as LE, Object, ObjectSymbol, elf};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Symbol {
    pub node: Node,
    pub is_defined: bool,
    pub is_exported: bool,
}

/// A program, a library or an object.
pub struct Module {
    /// Safe to print.
    pub name: String,
    pub kind: Kind,
    pub machine: hauberk_elf::Machine,
    /// Its process has it from the start, even if no other module needs it.
    pub is_initial: bool,
    /// What another module may call it: the name of its file, and its `DT_SONAME`.
    pub(super) aliases: Vec<Box<[u8]>>,
    /// Without their folders.
    pub(super) needed: Vec<Box<[u8]>>,
    pub(super) rows: Vec<Row>,
    pub(super) symbols: Vec<Symbol>,
    /// Of an unhardened module that looks up names: each name in its constant data.
    pub(super) spelled: Option<FxHashSet<Node>>,
    /// The names of those of its symbols that a graph can speak of.
    pub(super) symbol_names: FxHashMap<Node, Box<[u8]>>,
    pub(super) tally: Tally,
}

/// The checks of one module, or of several.
#[derive(Default)]
pub(super) struct Tally {
    pub checks: u64,
    pub foreign: u64,
    /// Some function has more checks than its record can count.
    pub is_bound: bool,
    /// For each node, the name of its type and how many checks depend on it.
    pub by_node: FxHashMap<Node, (Box<[u8]>, u64)>,
}

impl Module {
    /// `file_name` is the last part of the file's path.
    pub fn read(name: String, file_name: &[u8], data: &[u8]) -> Result<Self> {
        let kind = crate::kind_of(&Headers::read(data)?)?;
        let placed;
        let image = if kind == Kind::Object {
            placed = PlacedObject::new(data)?;
            Image::of_object(&placed)?
        } else {
            Image::parse_loaded_for(&hauberk_elf::Machine::ALL, data)?
        };
        let linkage = Linkage::read(&image);
        let rows = Row::read_all(&image)?;
        let looks_up = (linkage.symbols.iter())
            .any(|it| !it.is_defined && matches!(it.name, b"dlsym" | b"dlvsym"));
        // A link makes hidden symbols local, and the graph still speaks of them.
        let others = (image.file().symbols().filter(|_| !rows.is_empty()))
            .filter_map(|symbol| symbol.name_bytes().ok());
        let names = linkage.symbols.iter().map(|it| it.name).chain(others);
        let unversioned = names.filter_map(|name| name.split(|&byte| byte == b'@').next());
        let last_part = |path: &[u8]| path.rsplit(|&byte| byte == b'/').next().map(Box::from);
        let aliases = [file_name].into_iter().chain(linkage.soname);
        Ok(Self {
            name,
            kind,
            machine: image.machine(),
            is_initial: false,
            aliases: aliases.map(Box::from).collect(),
            needed: linkage.needed.iter().copied().flat_map(last_part).collect(),
            symbols: Vec::from_iter(linkage.symbols.iter().map(|symbol| Symbol {
                node: symbol_node(symbol.name),
                is_defined: symbol.is_defined,
                is_exported: symbol.is_exported,
            })),
            spelled: (looks_up && rows.is_empty()).then(|| spelled_names(&image)),
            symbol_names: unversioned.map(|it| (symbol_node(it), it.into())).collect(),
            tally: Tally::read(&image)?,
            rows,
        })
    }

    /// Whether it has code with `pointers`, of this version or an earlier one.
    pub fn is_protected(&self) -> bool {
        self.is_hardened() || self.tally.checks > 0
    }

    pub fn is_program(&self) -> bool {
        matches!(self.kind, Kind::Program | Kind::StaticProgram)
    }

    /// The names by which the loader knows it.
    pub fn aliases(&self) -> impl Iterator<Item = &[u8]> {
        self.aliases.iter().map(|alias| &**alias)
    }

    pub(super) fn is_hardened(&self) -> bool {
        !self.rows.is_empty()
    }

    pub(crate) fn exports(&self) -> impl Iterator<Item = Node> {
        (self.symbols.iter().filter(|it| it.is_exported)).map(|it| it.node)
    }

    pub(super) fn imports(&self) -> impl Iterator<Item = Node> {
        (self.symbols.iter().filter(|it| !it.is_defined)).map(|it| it.node)
    }
}

impl Tally {
    /// Identical code folding may leave several records and counts of one function.
    fn read(image: &Image) -> Result<Self> {
        let mut tally = Self::default();
        let mut functions = FxHashSet::default();
        for record in Record::read_all(image)? {
            let has_checks = record.has(Protection::Pointers) && !record.code.is_empty();
            if has_checks && functions.insert(record.code.start) {
                tally.checks += u64::from(record.pointer_checks);
                tally.foreign += u64::from(record.foreign_sites);
                tally.is_bound |= record.pointer_checks == Record::HIGHEST_COUNT;
            }
        }
        let mut seen = FxHashSet::default();
        for count in CheckCount::read_all(image)? {
            if seen.insert((count.function, count.node)) {
                tally.count(count.node, count.name, count.checks.into());
            }
        }
        // The counts by node have no upper bound, and so may know more than the records.
        let by_node: u64 = tally.by_node.values().map(|(_, checks)| checks).sum();
        tally.checks = tally.checks.max(tally.foreign + by_node);
        Ok(tally)
    }

    pub fn count(&mut self, node: Node, name: &[u8], checks: u64) {
        self.by_node
            .entry(node)
            .or_insert_with(|| (name.into(), 0))
            .1 += checks;
    }

    pub fn add(&mut self, other: &Self) {
        self.checks += other.checks;
        self.foreign += other.foreign;
        self.is_bound |= other.is_bound;
        for (&node, (name, checks)) in &other.by_node {
            self.count(node, name, *checks);
        }
    }
}

/// Each whole run of letters, digits and `_` that a zero byte ends, in the segments that are only readable,
/// and in one that has the headers, the code and the constants together.
fn spelled_names(image: &Image) -> FxHashSet<Node> {
    let file = image.file();
    let segments = (file.elf_program_headers().iter())
        .filter(|it| it.p_type(LE) == elf::PT_LOAD)
        .filter(|it| {
            let is_joint = it.p_flags(LE) == elf::PF_R | elf::PF_X && it.p_offset(LE) == 0;
            it.p_flags(LE) == elf::PF_R || is_joint
        })
        .filter_map(|segment| segment.data(LE, file.data()).ok());
    let is_end = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'_';
    let runs = segments.flat_map(|bytes| bytes.split_inclusive(is_end));
    let names = runs.filter_map(|run| run.strip_suffix(b"\0"));
    names.filter(|it| !it.is_empty()).map(symbol_node).collect()
}
