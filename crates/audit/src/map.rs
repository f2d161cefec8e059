//! Accounts for every byte of code: whose it is, and which function it belongs to.

use crate::parts::is_name_of_part;
use crate::processor::Processor;
use crate::{shapes, toolchain};
use anyhow::{Context, Result, ensure};
use hauberk_code::{Code, Unwind, divide};
use hauberk_elf::{Annex, Image, Record, RuntimeNote, Symbol};
use hauberk_isa::{Flow, Link};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::Range;

/// Sections that only the linker and the C library's start files fill.
const TOOLCHAIN_SECTIONS: [&str; 7] = [
    ".init", ".fini", ".plt", ".plt.got", ".plt.sec", ".plt.bnd", ".iplt",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Hauberk compiled it.
    Recorded(Record),
    /// With the personality thunks that lead to it.
    Runtime,
    /// Start-up code, the PLT and compiler thunks.
    Toolchain,
    /// Anything else: another compiler's work, assembly, or a further part of a split function.
    Unrecorded,
}

#[derive(Clone, Debug)]
pub struct Region {
    pub code: Range<u64>,
    pub origin: Origin,
}

impl Region {
    pub fn record(&self) -> Option<&Record> {
        match &self.origin {
            Origin::Recorded(record) => Some(record),
            _ => None,
        }
    }

    pub fn is_apart(&self) -> bool {
        matches!(self.origin, Origin::Runtime | Origin::Toolchain)
    }
}

/// Disjoint regions that cover all code but padding.
pub struct CodeMap<'data> {
    regions: Vec<Region>,
    starts: Vec<u64>,
    names: FxHashMap<u64, &'data [u8]>,
    annexes: Vec<Annex>,
}

impl<'data> CodeMap<'data> {
    pub fn build<I: Processor>(
        image: &Image<'data>,
        unwind: &Unwind,
        note: Option<&RuntimeNote>,
    ) -> Result<Self> {
        let mut claims = Claims::<I> {
            regions: BTreeMap::new(),
            code: PhantomData,
        };
        let annexes = Annex::read_all(image)?;
        for record in Record::read_all(image)? {
            claims.add_record(image, record)?;
        }
        let linked_runtime = note.filter(|_| !image.is_object()).map(|note| &note.code);
        for code in (annexes.iter().map(|annex| &annex.code)).chain(linked_runtime) {
            (image.code(code)).context("the runtime's note names something that is not code")?;
            claims.claim(image, code.clone(), &Origin::Runtime);
        }
        let sections = TOOLCHAIN_SECTIONS
            .iter()
            .filter_map(|name| image.section_named(name));
        for code in sections
            .map(|section| section.range())
            .chain(I::gcc_start_file(image))
        {
            claims.claim(image, code, &Origin::Toolchain);
        }

        // The unwind tables come before the symbols, since they outlive `strip`.
        for code in unwind.ranges() {
            let shape = note.and_then(|note| shapes::thunk_shape::<I>(image, note, &code));
            let origin = shape.map_or(Origin::Unrecorded, |_| Origin::Runtime);
            claims.claim(image, code, &origin);
        }
        let mut names = FxHashMap::default();
        let is_part = |it: &Symbol| !it.code.is_empty() && is_name_of_part(it.name);
        for symbol in (image.function_symbols()).chain(image.untyped_symbols().filter(is_part)) {
            names.entry(symbol.code.start).or_insert(symbol.name);
            claims.claim(image, symbol.code, &Origin::Unrecorded);
        }
        claims.claim_rest(image);

        let mut regions: Vec<Region> = claims.regions.into_values().collect();
        toolchain::relabel::<I>(image, regions.iter_mut());
        Ok(Self {
            starts: regions.iter().map(|region| region.code.start).collect(),
            regions,
            names,
            annexes,
        })
    }

    /// In the order of their addresses.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    pub fn index_at(&self, address: u64) -> Option<usize> {
        let index = (self.starts.partition_point(|&start| start <= address)).checked_sub(1)?;
        self.regions[index].code.contains(&address).then_some(index)
    }

    pub fn region_at(&self, address: u64) -> Option<&Region> {
        Some(&self.regions[self.index_at(address)?])
    }

    /// Whether this is code of ours that neither returns nor unwinds.
    pub fn leaves_for_good(&self, address: u64) -> bool {
        (self.annexes.iter()).any(|annex| annex.leaving.contains(&address))
    }

    pub fn annexes(&self) -> &[Annex] {
        &self.annexes
    }

    pub fn is_in_annex(&self, address: u64) -> bool {
        (self.annexes.iter()).any(|annex| annex.code.contains(&address))
    }

    /// The raw name of the function that starts at `address`.
    pub fn name_at(&self, address: u64) -> Option<&'data [u8]> {
        self.names.get(&address).copied()
    }

    /// Each function's address and raw name, in no order.
    pub fn names(&self) -> impl Iterator<Item = (u64, &'data [u8])> {
        self.names.iter().map(|(&address, &name)| (address, name))
    }
}

/// The regions so far. The first claim to a byte wins.
struct Claims<I> {
    code: PhantomData<I>,
    regions: BTreeMap<u64, Region>,
}

impl<I: Processor> Claims<I> {
    fn add_record(&mut self, image: &Image, record: Record) -> Result<()> {
        let code = record.code.clone();
        // A body that is only `unreachable` has no code.
        if code.is_empty() {
            return Ok(());
        }
        ensure!(
            image.code(&code).is_some(),
            "a function record names {:#x}, which is not code",
            code.start
        );
        if let Some((_, other)) = self.regions.range(..code.end).next_back() {
            // Identical code folding may leave several records of one function.
            if other.code == code {
                return Ok(());
            }
            ensure!(
                other.code.end <= code.start,
                "function records overlap at {:#x}",
                code.start
            );
        }
        let origin = Origin::Recorded(record);
        self.regions.insert(code.start, Region { code, origin });
        Ok(())
    }

    /// Code that no table describes is divided where it calls itself.
    fn claim_rest(&mut self, image: &Image) {
        let sections = image.sections().iter().filter(|section| section.executable);
        let gaps: Vec<_> = sections.flat_map(|it| self.gaps(it.range())).collect();
        let calls = gaps
            .iter()
            .flat_map(|gap| I::call_targets(image, gap.clone()));
        let mut cuts: Vec<u64> = calls.chain([image.entry()]).collect();
        cuts.sort_unstable();
        for piece in gaps.into_iter().flat_map(|gap| divide(gap, &cuts)) {
            let free = piece.start + padding_length::<I>(image, &piece)..piece.end;
            self.insert(free, &Origin::Unrecorded);
        }
    }

    /// Gives `origin` to whatever code in `code` has none yet.
    fn claim(&mut self, image: &Image, code: Range<u64>, origin: &Origin) {
        if image.code(&code).is_none() {
            return;
        }
        for mut free in self.gaps(code.clone()) {
            // A function may itself begin with no-ops.
            let padding = padding_length::<I>(image, &free);
            if free != code || padding == free.end - free.start {
                free.start += padding;
            }
            self.insert(free, origin);
        }
    }

    /// The parts of `code` that nobody has claimed.
    fn gaps(&self, code: Range<u64>) -> Vec<Range<u64>> {
        let before = self.regions.range(..code.start).next_back();
        let mut start = before.map_or(code.start, |(_, taken)| taken.code.end.max(code.start));
        let taken = self
            .regions
            .range(code.clone())
            .map(|(_, it)| it.code.clone());
        let mut gaps = Vec::new();
        for taken in taken.chain(std::iter::once(code.end..code.end)) {
            if start < taken.start {
                gaps.push(start..taken.start);
            }
            start = taken.end;
        }
        gaps
    }

    fn insert(&mut self, code: Range<u64>, origin: &Origin) {
        if !code.is_empty() {
            let origin = origin.clone();
            self.regions.insert(code.start, Region { code, origin });
        }
    }
}

/// How many bytes at the start of `code` only fill the space between functions.
fn padding_length<I: Code>(image: &Image, code: &Range<u64>) -> u64 {
    let mut start = code.start;
    while start < code.end {
        if image.bytes_from(start).starts_with(I::ZEROS) {
            start += I::ZEROS.len() as u64;
            continue;
        }
        match I::read(image, start..code.end).next() {
            Some(filler) if filler.is_padding() => start = filler.end(),
            // gold jumps over a long run of no-ops.
            Some(jump) if is_jump_over_padding(image, &jump, code.end) => start = jump.target(),
            _ => break,
        }
    }
    start - code.start
}

fn is_jump_over_padding<I: Code>(image: &Image, jump: &I, end: u64) -> bool {
    let skipped = jump.end()..jump.target();
    (jump.flow(), jump.link()) == (Flow::Jump, Link::Branch)
        && !skipped.is_empty()
        && skipped.end <= end
        && I::read(image, skipped).all(|filler| filler.is_padding())
}
