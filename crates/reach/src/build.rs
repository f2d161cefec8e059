//! Makes the graph of a file.
//!
//! The code is cut into pieces where functions start and end. A piece uses what it calls, jumps to,
//! runs into or takes the address of. A pointer in data may be called from anywhere, and so counts
//! as soon as the file is loaded. So does a piece that nothing was seen to use. glibc is known to
//! need less care: its unused code is dead, and its tables are divided into `cells`.

use crate::contents::{entries_of_plt, is_table_of_slots, pointers, run_by_loader, text_at};
use crate::graph::{Graph, LOADED, Name, Use};
use crate::{ANY_CALL, cells, libc};
use anyhow::Result;
use hauberk_code::{Encoding, Starts, decode, divide};
use hauberk_elf::{Image, Section};
use hauberk_isa::{Decoded, Flow, Link, Operands};
use hauberk_rewrite::{File, Program};
use object::{Object, ObjectSymbol};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Decoding a larger file would hold up a start for seconds.
const LARGEST_DECODED: usize = 16 << 20;
/// Go and Swift, which have these sections, name functions by distances in their data.
const WITH_DISTANCES: [&[u8]; 2] = [b".go.buildinfo", b"swift5_"];

/// How much of a file's code is told apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Functions,
    /// All of it counts.
    Whole,
    /// The same, and its strings are wanted.
    WholeWithTexts,
}

impl Graph {
    pub fn read(bytes: &[u8], detail: Detail) -> Result<Self> {
        let file = File::parse(bytes)?;
        let makes_calls =
            !file.image.slots_of(ANY_CALL).is_empty() || hauberk_rewrite::has_sites(bytes)?;
        let program = makes_calls.then(|| Program::analyse(bytes)).transpose()?;
        let is_decoded = detail != Detail::Whole && bytes.len() <= LARGEST_DECODED;
        let mut builder = Builder::new(&file, is_decoded);
        if !is_decoded && detail != Detail::Whole {
            builder.add_all_texts();
        }
        Ok(builder.finish(program.as_ref(), detail == Detail::Functions))
    }

    pub fn of_functions(file: &File, program: Option<&Program>) -> Self {
        Builder::new(file, true).finish(program, true)
    }
}

struct Builder<'a, 'data> {
    file: &'a File<'data>,
    image: &'a Image<'data>,
    /// Of code, and cells, by rising address. The node of each is its index plus one.
    pieces: Vec<Range<u64>>,
    is_glibc: bool,
    /// The words of the GOT that code names.
    named_slots: FxHashSet<u64>,
    graph: Graph,
    names: FxHashMap<&'data [u8], Name>,
}

impl<'a, 'data> Builder<'a, 'data> {
    fn new(file: &'a File<'data>, is_decoded: bool) -> Self {
        let image = &file.image;
        let mut starts = Vec::from_iter(file.functions.iter().flat_map(|it| [it.start, it.end]));
        starts.extend(image.function_symbols().map(|symbol| symbol.code.start));
        starts.extend(entries_of_plt(image));
        starts.sort_unstable();
        starts.dedup();
        let sections = (image.sections().iter()).filter(|it| it.executable && is_decoded);
        let pieces = sections.flat_map(|section| divide(section.range(), &starts));
        let mut pieces = Vec::from_iter(pieces.filter(|piece| !piece.is_empty()));
        let is_glibc = image
            .function_symbols()
            .any(|it| it.name == libc::MARK.as_bytes());
        if is_glibc && is_decoded {
            pieces.extend(cells::find(image, &pieces));
            pieces.sort_by_key(|piece| piece.start);
        }
        let graph = Graph {
            nodes: vec![Vec::new(); pieces.len() + 1],
            ..Graph::default()
        };
        Self {
            file,
            image,
            pieces,
            is_glibc,
            named_slots: FxHashSet::default(),
            graph,
            names: FxHashMap::default(),
        }
    }

    fn finish(mut self, program: Option<&Program>, tells_apart: bool) -> Graph {
        self.add_exports();
        self.add_data();
        let is_padding = self.add_code();
        if let Some(program) = program {
            self.add_calls(program);
        }
        let is_understood = tells_apart && self.is_understood();
        self.add_unused(&is_padding, is_understood);
        for uses in &mut self.graph.nodes {
            uses.sort_unstable();
            uses.dedup();
        }
        self.graph
    }

    fn node_at(&self, address: u64) -> Option<usize> {
        let after = self.pieces.partition_point(|piece| piece.start <= address);
        let piece = self.pieces[..after].last()?;
        piece.contains(&address).then_some(after)
    }

    fn name(&mut self, bytes: &'data [u8]) -> Name {
        let made = || String::from_utf8_lossy(bytes).into();
        self.names.entry(bytes).or_insert_with(made).clone()
    }

    /// `from` has this address of code or data.
    fn add_address(&mut self, from: usize, address: u64) {
        let used = match self.node_at(address) {
            Some(node) if node == from => None,
            Some(node) => Some(Use::Node(node)),
            None => text_at(self.image.bytes_from(address)).map(|it| Use::Text(self.name(it))),
        };
        self.graph.nodes[from].extend(used);
        // An index may start at 1, from an address before its table.
        if !self.image.is_code(address) {
            let next = self.node_at(address.wrapping_add(size_of::<u64>() as u64));
            self.graph.nodes[from].extend(next.filter(|_| self.is_glibc).map(Use::Node));
        }
    }

    /// `from` has what the loader leaves in this word.
    fn add_word(&mut self, from: usize, word: u64) {
        if let Some(import) = self.image.import_at(word) {
            let name = self.name(import.name);
            let own = self.graph.exports.get(&name).into_iter().flatten();
            let uses = Vec::from_iter(own.map(|&node| Use::Node(node)));
            self.graph.nodes[from].extend(uses.into_iter().chain([Use::Import(name)]));
        }
        if let Some(address) = self.image.pointer_at(word).filter(|&it| it != 0) {
            self.add_address(from, address);
        }
    }

    /// Code of the large model names functions and slots by their distance from the GOT.
    fn add_from_table(&mut self, from: usize, distance: u64) {
        let image = self.image;
        for table in image.sections().iter().filter(|it| is_table_of_slots(it)) {
            let address = table.address.wrapping_add(distance);
            if image.import_at(address).is_some() {
                self.add_word(from, address);
            } else if self
                .file
                .function_at(address)
                .is_some_and(|it| it.start == address)
            {
                self.add_address(from, address);
            }
        }
    }

    fn add_exports(&mut self) {
        for symbol in self.image.file().dynamic_symbols() {
            if let (false, Ok(name)) = (symbol.is_undefined(), symbol.name_bytes()) {
                let (name, node) = (self.name(name), self.node_at(symbol.address()));
                self.graph.exports.entry(name).or_default().extend(node);
            }
        }
    }

    fn add_data(&mut self) {
        let image = self.image;
        let words = (!self.pieces.is_empty()).then(|| pointers(image));
        for word in words.into_iter().flatten() {
            self.add_word(self.node_at(word).unwrap_or(LOADED), word);
        }
        for address in run_by_loader(image)
            .into_iter()
            .filter(|&it| image.is_code(it))
        {
            self.add_address(LOADED, address);
        }
    }

    /// Tells for each node whether it is nothing but padding.
    fn add_code(&mut self) -> Vec<bool> {
        let (image, unwind) = (self.image, &self.file.unwind);
        let mut is_padding = vec![false];
        let mut taken = Vec::new();
        for (piece, node) in self.pieces.clone().into_iter().zip(1..) {
            if !image.is_code(piece.start) {
                is_padding.push(false);
                continue;
            }
            let mut last = None;
            for instruction in decode(image, &piece) {
                let target = instruction.target();
                match instruction.link() {
                    Link::None if image.is_fixed() => {
                        if let Some(address) = instruction.wide_immediate() {
                            self.add_address(node, address);
                        }
                    }
                    Link::None => {
                        let is_long = instruction.size() as usize > size_of::<u64>();
                        if let Some(distance) = instruction.wide_immediate().filter(|_| is_long) {
                            self.add_from_table(node, distance);
                        }
                    }
                    Link::Branch | Link::ShortBranch => self.add_address(node, target),
                    _ if image.section_at(target).is_some_and(is_table_of_slots) => {
                        self.named_slots.insert(target);
                        self.add_word(node, target);
                    }
                    Link::Address => {
                        self.add_address(node, target);
                        taken.push((node, target));
                    }
                    Link::Memory if self.node_at(target).is_some() => {
                        self.add_address(node, target)
                    }
                    Link::Memory => {}
                }
                last = Some(instruction).filter(|it| !it.is_padding()).or(last);
            }
            // Only a call or a system call that does not return ends a function.
            let ends = self
                .file
                .function_at(piece.start)
                .is_some_and(|it| it.end == piece.end);
            if last.is_some_and(|it| {
                it.falls_through() && !((it.is_call() || it.flow() == Flow::SystemCall) && ends)
            }) {
                self.run_on(node);
            }
            is_padding.push(last.is_none());
            for site in unwind.call_sites(image, piece.start).into_iter().flatten() {
                if image.is_code(site.landing_pad) {
                    self.add_address(node, site.landing_pad);
                }
            }
        }
        for (node, case) in self.cases(&taken) {
            self.add_address(node, case);
        }
        is_padding
    }

    /// The cases of the jump tables among the addresses that each node takes. Some may lie in another
    /// part of its function, but what has no case in this part is no table.
    fn cases(&self, taken: &[(usize, u64)]) -> Vec<(usize, u64)> {
        let starts = Starts(taken.iter().map(|it| it.1).collect());
        let mut found = Vec::new();
        for &(node, table) in taken.iter().filter(|it| !self.image.is_code(it.1)) {
            let targets = starts.targets(self.image, table, Encoding::Relative);
            let cases = Vec::from_iter(targets.take_while(|&it| self.image.is_code(it)));
            if cases.iter().any(|it| self.pieces[node - 1].contains(it)) {
                found.extend(cases.into_iter().map(|case| (node, case)));
            }
        }
        found
    }

    /// `node` runs into the next piece, which may be padding before yet another.
    fn run_on(&mut self, node: usize) {
        for next in node + 1..self.graph.nodes.len() {
            self.graph.nodes[node].push(Use::Node(next));
            if !decode(self.image, &self.pieces[next - 1]).all(|it| it.is_padding()) {
                break;
            }
        }
    }

    /// A call belongs to the code that chooses its number, which may be a caller of its site.
    fn add_calls(&mut self, program: &Program) {
        self.graph.is_libc = !program.sites.is_empty() && self.graph.exports.contains_key(ANY_CALL);
        let passed = program.first_arguments_of(ANY_CALL).unwrap_or_default();
        self.graph.passes_unknown = passed.is_open;
        let mut origins = Vec::from_iter(passed.origins);
        for site in &program.sites {
            origins.extend(&site.numbers.origins);
            let has_own_site = |number: &u32| {
                program
                    .sites
                    .iter()
                    .any(|it| it.numbers.known.contains(number))
            };
            let requested = site.requests().filter(|number| !has_own_site(number));
            origins.extend(requested.map(|number| (number, site.address)));
        }
        for (number, address) in origins {
            let node = self.node_at(address).unwrap_or(LOADED);
            self.graph.nodes[node].push(Use::Call(number));
        }
    }

    fn is_understood(&self) -> bool {
        let has_distances =
            |section: &Section| WITH_DISTANCES.iter().any(|it| section.name.starts_with(it));
        self.image.has_section_headers()
            && !self.image.sections().iter().any(has_distances)
            && !self.image.is_fixed()
            && !self.pieces.is_empty()
            && self.file.refuse_text_relocations().is_ok()
    }

    fn used_nodes(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.graph.nodes.len()];
        for &node in self.graph.exports.values().flatten() {
            is_used[node] = true;
        }
        for used in self.graph.nodes.iter().flatten() {
            if let &Use::Node(node) = used {
                is_used[node] = true;
            }
        }
        is_used
    }

    /// What nothing uses may be used in a way that was not seen. Of a file that is not understood,
    /// all counts.
    fn add_unused(&mut self, is_padding: &[bool], is_understood: bool) {
        let tables = self
            .image
            .sections()
            .iter()
            .filter(|it| is_table_of_slots(it));
        for slot in Vec::from_iter(tables.flat_map(Section::word_addresses)) {
            if !self.named_slots.contains(&slot) && !self.pieces.is_empty() {
                self.add_word(LOADED, slot);
            }
        }
        let is_used = self.used_nodes();
        let is_dead =
            |node: usize| self.is_glibc && self.image.is_code(self.pieces[node - 1].start);
        let counts =
            |&node: &usize| !is_understood || !(is_used[node] || is_padding[node] || is_dead(node));
        let nodes = Vec::from_iter((1..self.graph.nodes.len()).filter(counts).map(Use::Node));
        self.graph.nodes[LOADED].extend(nodes);
        if !is_understood {
            for symbol in hauberk_elf::Linkage::read(self.image).symbols {
                let name = self.name(symbol.name);
                if symbol.is_defined {
                    self.graph.exports.entry(name.clone()).or_default();
                }
                if !symbol.is_defined || !self.image.has_section_headers() {
                    self.graph.nodes[LOADED].push(Use::Import(name));
                }
            }
            for (_, import) in self.image.imports() {
                let name = self.name(import.name);
                self.graph.nodes[LOADED].push(Use::Import(name));
            }
        }
    }

    /// For a file whose code is not decoded.
    fn add_all_texts(&mut self) {
        let constants = self
            .image
            .sections()
            .iter()
            .filter(|it| it.name.starts_with(b".rodata"));
        for text in constants
            .flat_map(|it| it.bytes.split_inclusive(|&byte| byte == 0))
            .filter_map(text_at)
        {
            let name = self.name(text);
            self.graph.nodes[LOADED].push(Use::Text(name));
        }
    }
}
