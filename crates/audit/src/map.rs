//! Accounts for every byte of code: whose it is, and which function it belongs to.

use crate::report::Identity;
use crate::x86::{padding_length, toolchain, unwinding};
use anyhow::{Context, Result, ensure};
use hauberk_elf::{Annex, Image, Record, RuntimeNote, Unwind, demangle};
use std::collections::{BTreeMap, HashMap};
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

/// Disjoint regions that cover all code but padding.
pub struct CodeMap<'data> {
    regions: BTreeMap<u64, Region>,
    names: HashMap<u64, &'data [u8]>,
    annexes: Vec<Annex>,
}

impl<'data> CodeMap<'data> {
    pub fn build(
        image: &Image<'data>,
        unwind: &Unwind,
        note: Option<&RuntimeNote>,
    ) -> Result<Self> {
        let mut map = Self {
            regions: BTreeMap::new(),
            names: HashMap::new(),
            annexes: Annex::read_all(image)?,
        };
        for record in Record::read_all(image)? {
            map.add_record(image, record)?;
        }
        let annexes = map.annexes.clone().into_iter().map(|annex| annex.code);
        for code in annexes.chain(note.map(|note| note.code.clone())) {
            (image.code(&code)).context("the runtime's note names something that is not code")?;
            map.claim(image, code, &Origin::Runtime);
        }
        let sections = TOOLCHAIN_SECTIONS
            .iter()
            .filter_map(|name| image.section_named(name));
        for code in sections
            .map(|section| section.range())
            .chain(toolchain::gcc_start_file(image))
        {
            map.claim(image, code, &Origin::Toolchain);
        }

        // The unwind tables come before the symbols, since they outlive `strip`.
        for code in unwind.ranges() {
            let shape = note.and_then(|note| unwinding::thunk_shape(image, note, &code));
            let origin = shape.map_or(Origin::Unrecorded, |_| Origin::Runtime);
            map.claim(image, code, &origin);
        }
        for symbol in image.function_symbols() {
            map.names.entry(symbol.code.start).or_insert(symbol.name);
            map.claim(image, symbol.code, &Origin::Unrecorded);
        }
        for section in image.sections() {
            map.claim(image, section.range(), &Origin::Unrecorded);
        }
        toolchain::relabel(image, map.regions.values_mut());
        Ok(map)
    }

    /// In the order of their addresses.
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.regions.values()
    }

    pub fn region_at(&self, address: u64) -> Option<&Region> {
        let (_, region) = self.regions.range(..=address).next_back()?;
        region.code.contains(&address).then_some(region)
    }

    /// Whether this is code of ours that neither returns nor unwinds.
    pub fn leaves_for_good(&self, address: u64) -> bool {
        (self.annexes.iter()).any(|annex| annex.leaving.contains(&address))
    }

    /// The raw name of the function that starts at `address`.
    pub fn name_at(&self, address: u64) -> Option<&'data [u8]> {
        self.names.get(&address).copied()
    }

    pub fn identify(&self, region: &Region) -> Identity {
        Identity {
            name: self.name_at(region.code.start).map(demangle),
            address: region.code.start,
            size: region.code.end - region.code.start,
        }
    }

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

    /// Gives `origin` to whatever code in `code` has none yet.
    fn claim(&mut self, image: &Image, code: Range<u64>, origin: &Origin) {
        if image.code(&code).is_none() {
            return;
        }
        let mut start = self
            .region_at(code.start)
            .map_or(code.start, |taken| taken.code.end);
        while start < code.end {
            let taken = self.regions.range(start..code.end).next();
            let taken = taken.map_or(code.end..code.end, |(_, region)| region.code.clone());
            let mut free = start..taken.start;
            // A function may itself begin with no-ops.
            let padding = padding_length(image, &free);
            if free != code || padding == free.end - free.start {
                free.start += padding;
            }
            if !free.is_empty() {
                let origin = origin.clone();
                self.regions
                    .insert(free.start, Region { code: free, origin });
            }
            start = taken.end;
        }
    }
}
