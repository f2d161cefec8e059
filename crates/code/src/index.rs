//! An index of all code: where instructions start, and how control can get to each.
//!
//! It comes from one linear sweep, which starts afresh at each known function. Data among the code
//! adds edges that do not exist, and so does whatever may be a jump table.

use crate::{Encoding, Starts, decode, divide, within};
use hauberk_elf::Image;
use hauberk_isa::{Decoded, Flow, Instruction, LONGEST_INSTRUCTION, Link, Operands};
use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;
use std::ops::Range;

/// A direct jump or call, or an instruction that takes an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    pub target: u64,
    pub from: u64,
}

/// Sorted by target.
#[derive(Default)]
pub struct Edges(Vec<Edge>);

impl Edges {
    pub fn to(&self, target: u64) -> &[Edge] {
        self.within(target..target.saturating_add(1))
    }

    pub fn within(&self, range: Range<u64>) -> &[Edge] {
        let rest = &self.0[self.0.partition_point(|edge| edge.target < range.start)..];
        &rest[..rest.partition_point(|edge| edge.target < range.end)]
    }

    fn sort(&mut self) {
        self.0.sort_by_key(|edge| edge.target);
        self.0.dedup();
    }

    fn targets(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|edge| edge.target)
    }
}

#[derive(Default)]
pub struct Index<'data> {
    /// Each section of code: its address, its bytes, and a bit for each that starts an instruction.
    sections: Vec<(u64, &'data [u8], Vec<u8>)>,
    pub jumps: Edges,
    pub calls: Edges,
    /// To code: through an immediate, a distance or a slot. For another module's symbol, the target
    /// is the slot.
    pub references: Edges,
    /// To code or data, through a distance.
    pub addresses: Edges,
    /// From each position-independent jump table to each of its cases.
    pub cases: Edges,
    pub indirect_jumps: Vec<u64>,
    /// Real or not.
    pub system_calls: Vec<u64>,
    /// What unwind entries and symbols name.
    functions: Vec<u64>,
    /// Where control can come from places unknown: what data, exports and references name.
    taken: Vec<u64>,
}

impl<'data> Index<'data> {
    /// `frames` is the code that has unwind entries.
    pub fn new(image: &Image<'data>, frames: &[Range<u64>]) -> Self {
        let mut index = Self::default();
        let mut functions: Vec<u64> = frames.iter().map(|code| code.start).collect();
        functions.extend(image.function_symbols().map(|s| s.code.start));
        functions.push(image.entry());
        sort(&mut functions);
        for section in image.sections().iter().filter(|it| it.executable) {
            let mut starts = vec![0; section.bytes.len().div_ceil(8)];
            for piece in divide(section.range(), &functions) {
                for instruction in decode(image, &piece) {
                    let at = (instruction.address() - section.address) as usize;
                    starts[at / 8] |= 1 << (at % 8);
                    index.record(image, &instruction);
                }
            }
            (index.sections).push((section.address, section.bytes, starts));
        }
        index.functions = functions;
        index.cases = index.find_cases(image);
        index.jumps.sort();
        index.calls.sort();
        index.references.sort();
        index.addresses.sort();
        index.cases.sort();
        index.take(index.find_taken(image));
        index
    }

    fn record(&mut self, image: &Image, instruction: &Instruction) {
        let from = instruction.address();
        match instruction.flow() {
            Flow::SystemCall => self.system_calls.push(from),
            Flow::IndirectJump => self.indirect_jumps.push(from),
            _ => {}
        }
        let target = || instruction.target();
        let add = |edges: &mut Edges, target| edges.0.push(Edge { target, from });
        let is_foreign = || (image.import_at(target())).is_some_and(|it| it.definition.is_none());
        let referred = match instruction.link() {
            Link::None if image.is_fixed() => instruction.wide_immediate(),
            Link::None => return,
            Link::Branch if instruction.is_call() => return add(&mut self.calls, target()),
            Link::Branch | Link::ShortBranch => return add(&mut self.jumps, target()),
            Link::Address => {
                add(&mut self.addresses, target());
                Some(target())
            }
            Link::Memory if is_foreign() => return add(&mut self.references, target()),
            Link::Memory if instruction.accesses_word() => image.pointer_at(target()),
            Link::Memory => None,
        };
        if let Some(target) = referred.filter(|&it| image.is_code(it)) {
            add(&mut self.references, target);
        }
    }

    fn find_cases(&self, image: &Image) -> Edges {
        let starts = Starts(self.addresses.targets().collect());
        let cases = |&from| {
            (starts.targets(image, from, Encoding::Relative))
                .take_while(move |&target| target != from && self.is_start(target))
                .map(move |target| Edge { target, from })
        };
        Edges(starts.0.iter().flat_map(cases).collect())
    }

    fn find_taken(&self, image: &Image) -> Vec<u64> {
        let mut taken = Vec::from_iter(self.references.targets().chain(self.cases.targets()));
        taken.push(image.entry());
        taken.extend(image.file().dynamic_symbols().map(|s| s.address()));
        if !image.has_section_headers() {
            // The exports and the relocations are not known.
            taken.extend(self.calls.targets());
            taken.extend(&self.functions);
        }
        taken.extend((image.code_pointers().into_iter()).filter(|&it| self.is_start(it)));
        taken
    }

    /// Notes more places that control can come to from places unknown.
    pub fn take(&mut self, places: Vec<u64>) {
        self.taken.extend(places);
        sort(&mut self.taken);
    }

    /// What tables of distances from a label may name in `function`. No relocation or instruction
    /// names those places, so each table that it names is tried with each label that it names.
    pub fn labels_by_distance(&self, image: &Image, function: &Range<u64>) -> BTreeSet<u64> {
        const MOST_ENTRIES: usize = 4096;
        const MOST_NAMES: usize = 256;
        let (mut names, mut jumps) = (BTreeSet::new(), false);
        for step in decode(image, function) {
            jumps |= step.flow() == Flow::IndirectJump;
            names.extend(step.operand_target());
            if image.is_fixed() {
                names.extend(step.displacement().into_iter().chain(step.wide_immediate()));
            }
        }
        names.retain(|&name| jumps && image.section_at(name).is_some());
        let (labels, tables): (Vec<u64>, Vec<u64>) =
            names.iter().partition(|name| function.contains(name));
        let is_label = |target: &u64| function.contains(target) && self.is_start(*target);
        let mut targets = BTreeSet::new();
        for &label in labels.iter().take(MOST_NAMES) {
            for &table in tables.iter().take(MOST_NAMES) {
                for size in [1, 2, 4, 8] {
                    let entries = Encoding::FromLabel { label, size }.targets(image, table);
                    targets.extend(entries.take(MOST_ENTRIES).take_while(is_label));
                }
            }
        }
        targets
    }

    /// The last section that starts by `address`: the offset in it, its bytes and its starts.
    fn locate(&self, address: u64) -> Option<(usize, &'data [u8], &[u8])> {
        let after = self.sections.partition_point(|it| it.0 <= address);
        let (start, bytes, starts) = self.sections[..after].last()?;
        Some(((address - start) as usize, bytes, starts))
    }

    pub fn is_start(&self, address: u64) -> bool {
        let bit = |(at, _, starts): (usize, _, &[u8])| Some(starts.get(at / 8)? >> (at % 8) & 1);
        self.locate(address).and_then(bit) == Some(1)
    }

    fn bytes_from(&self, address: u64) -> &'data [u8] {
        let (at, bytes, _) = self.locate(address).unwrap_or_default();
        bytes.get(at..).unwrap_or_default()
    }

    /// The instructions from `address` to the end of its section.
    pub fn onwards(&self, address: u64) -> impl Iterator<Item = Instruction> + use<'data> {
        hauberk_isa::decode(self.bytes_from(address), address)
    }

    /// An invalid instruction where there is no code.
    pub fn at(&self, address: u64) -> Instruction {
        self.onwards(address).next().unwrap_or_default()
    }

    pub fn bytes_of(&self, instruction: &Instruction) -> &'data [u8] {
        &self.bytes_from(instruction.address())[..instruction.size() as usize]
    }

    /// The instruction that ends at `address`.
    pub fn before(&self, address: u64) -> Option<Instruction> {
        let mut earlier = (address.saturating_sub(LONGEST_INSTRUCTION)..address).rev();
        let instruction = self.at(earlier.find(|&start| self.is_start(start))?);
        (instruction.end() == address).then_some(instruction)
    }

    pub fn is_taken(&self, address: u64) -> bool {
        self.taken.binary_search(&address).is_ok()
    }

    pub fn is_function(&self, address: u64) -> bool {
        self.functions.binary_search(&address).is_ok() || !self.calls.to(address).is_empty()
    }

    /// Whether control can get into `range` other than by a direct jump or by running on.
    pub fn has_entry(&self, range: Range<u64>) -> bool {
        !within(&self.taken, &range).is_empty()
            || !within(&self.functions, &range).is_empty()
            || !self.calls.within(range).is_empty()
    }

    /// Whether control can get into `range` other than by running on.
    pub fn has_target(&self, range: Range<u64>) -> bool {
        self.has_entry(range.clone()) || !self.jumps.within(range).is_empty()
    }
}

fn sort(items: &mut Vec<u64>) {
    items.sort_unstable();
    items.dedup();
}
