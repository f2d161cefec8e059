//! Cuts all code into units: the range of each unwind entry, and each gap between two.

use anyhow::{Result, ensure};
use hauberk_code::Listing;
use hauberk_isa::{Decoded, FILL, Flow, Instruction, Link, decode};
use hauberk_rewrite::File;
use serde::Serialize;
use std::ops::Range;

const BLOCK_SIZE: usize = 64;

/// Why code is not rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    MayBeData,
    ComputedJump,
    ReadOrMeasured,
    ReferredToInDoubt,
    TiedToNeighbour,
    InnerAddress,
    UnusualCode,
    UnusualTables,
    Runtime,
    OtherSection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Rewritten,
    /// It moves, but its instructions keep their distances.
    Whole(Reason),
    /// It stays, and its references are updated.
    Left(Reason),
    /// It may not be code, so not a byte changes, and all that it may refer to stays too.
    Opaque(Reason),
}

pub struct Unit<'data> {
    pub address: u64,
    pub bytes: &'data [u8],
    /// None, unless all of it decodes.
    pub ops: Listing,
    /// A bit for each kind of flow among them.
    flows: u32,
    /// The addresses that they take.
    pub addresses: Vec<u64>,
    /// For each of them, whether control is known to come there other than by running on.
    pub is_entered: Vec<bool>,
    /// For each of them, whether control comes there at all.
    pub is_live: Vec<bool>,
    pub has_frame: bool,
    pub is_padding: bool,
    /// The code that it runs on into at its end.
    pub continues: Option<u64>,
    pub fate: Fate,
    /// Whether something may depend on the encoding of its instructions.
    pub is_verbatim: bool,
}

pub struct Code<'data> {
    /// Sorted. They cover every executable section.
    pub units: Vec<Unit<'data>>,
    /// For each block of `text`, the unit that holds its first byte.
    blocks: Vec<usize>,
    pub text: Range<u64>,
}

impl Fate {
    pub fn moves(self) -> bool {
        matches!(self, Self::Rewritten | Self::Whole(_))
    }

    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Opaque(_))
    }
}

impl<'data> Unit<'data> {
    fn read(address: u64, bytes: &'data [u8], has_frame: bool) -> Self {
        let mut ops = Vec::with_capacity(bytes.len() / 3);
        ops.extend(decode(bytes, address));
        if ops.iter().any(|op| op.flow() == Flow::Invalid) {
            ops.clear();
        }
        let is_blank = bytes.iter().all(|&byte| byte == 0 || byte == FILL);
        let is_padding =
            !has_frame && (is_blank || !ops.is_empty() && ops.iter().all(Decoded::is_padding));
        if is_padding && !ops.iter().all(|op| op.flow() == Flow::Nop) {
            ops.clear();
        }
        ops.shrink_to_fit();
        let fate = match ops.is_empty() && !is_padding {
            true => Fate::Opaque(Reason::MayBeData),
            false => Fate::Rewritten,
        };
        let taking = ops.iter().filter(|op| op.link() == Link::Address);
        Self {
            address,
            bytes,
            flows: ops.iter().fold(0, |all, op| all | 1 << op.flow() as u32),
            addresses: taking.map(Decoded::target).collect(),
            is_entered: vec![false; ops.len()],
            is_live: vec![false; ops.len()],
            ops: Listing(ops),
            has_frame,
            is_padding,
            continues: None,
            fate,
            is_verbatim: false,
        }
    }

    pub fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }

    pub fn holds(&self, address: u64) -> bool {
        (self.address..self.end()).contains(&address)
    }

    /// Takes the more cautious of its fate and this one, and tells whether that is a change.
    pub fn restrict(&mut self, fate: Fate) -> bool {
        let is_stricter =
            fate > self.fate && std::mem::discriminant(&fate) != std::mem::discriminant(&self.fate);
        if is_stricter {
            self.fate = fate;
        }
        is_stricter
    }

    pub fn keep_verbatim(&mut self, fate: Fate) {
        self.restrict(fate);
        self.is_verbatim = true;
    }

    pub fn runs_off_its_end(&self) -> bool {
        self.is_live.last() == Some(&true) && self.ops.last().is_some_and(Decoded::falls_through)
    }

    pub fn offset_of(&self, op: &Instruction) -> u32 {
        (op.address() - self.address) as u32
    }

    pub fn bytes_of(&self, op: &Instruction) -> &'data [u8] {
        &self.bytes[self.offset_of(op) as usize..][..op.size() as usize]
    }

    pub fn has(&self, flow: Flow) -> bool {
        self.flows & 1 << flow as u32 != 0
    }

    /// The references that it would have, from whichever byte it were decoded.
    pub fn possible_links(&self) -> impl Iterator<Item = Instruction> + use<'data> {
        let (bytes, address) = (self.bytes, self.address);
        let first = move |start| decode(&bytes[start..], address + start as u64).next();
        ((0..bytes.len()).filter_map(first)).filter(|op| op.link() != Link::None)
    }
}

impl<'data> Code<'data> {
    pub fn read(file: &File<'data>, text: Range<u64>) -> Result<Self> {
        let mut frames: Vec<_> = file.unwind.ranges().collect();
        // Folded functions each keep their entry.
        frames.dedup();
        let mut units = Vec::new();
        for section in file.image.sections().iter().filter(|it| it.executable) {
            let (all, first) = (section.range(), units.len());
            ensure!(
                section.bytes.len() < 1 << 30,
                "it has more than 1 GiB of code, which is the limit"
            );
            let mut add = |range: Range<u64>, has_frame| {
                let place = (range.start - all.start) as usize..(range.end - all.start) as usize;
                if !range.is_empty() {
                    units.push(Unit::read(range.start, &section.bytes[place], has_frame));
                }
            };
            let mut done = all.start;
            let first_from = |address| frames.partition_point(|frame| frame.start < address);
            for frame in &frames[first_from(all.start)..first_from(all.end)] {
                ensure!(
                    done <= frame.start && frame.start < frame.end && frame.end <= all.end,
                    "its unwind entry for {:#x} overlaps another, or the end of the code; \
                     mend the `.cfi` directives there",
                    frame.start
                );
                add(done..frame.start, false);
                add(frame.clone(), true);
                done = frame.end;
            }
            add(done..all.end, false);
            if all != text {
                for unit in &mut units[first..] {
                    unit.keep_verbatim(Fate::Left(Reason::OtherSection));
                }
            }
        }
        let mut blocks = Vec::new();
        for (index, unit) in units.iter().enumerate() {
            if text.contains(&unit.address) {
                let size = (unit.end() - text.start) as usize;
                blocks.resize(size.div_ceil(BLOCK_SIZE), index);
            }
        }
        Ok(Self {
            units,
            blocks,
            text,
        })
    }

    pub fn index_at(&self, address: u64) -> Option<usize> {
        if self.text.contains(&address) {
            let first = self.blocks[(address - self.text.start) as usize / BLOCK_SIZE];
            return (first..self.units.len()).find(|&index| address < self.units[index].end());
        }
        self.units.last().filter(|last| address < last.end())?;
        let index = self.units.partition_point(|unit| unit.end() <= address);
        self.units[index].holds(address).then_some(index)
    }

    /// The units that have any of these bytes.
    pub fn overlapping(&mut self, range: &Range<u64>) -> &mut [Unit<'data>] {
        let first = self.units.partition_point(|unit| unit.end() <= range.start);
        let count = self.units[first..].partition_point(|unit| unit.address < range.end);
        &mut self.units[first..][..count]
    }

    pub fn unit_at(&self, address: u64) -> Option<&Unit<'data>> {
        self.index_at(address).map(|index| &self.units[index])
    }

    /// Whether an instruction starts at `address`, outside the padding between units.
    pub fn starts_instruction(&self, address: u64) -> bool {
        self.unit_at(address)
            .is_some_and(|unit| !unit.is_padding && unit.ops.index_of(address).is_some())
    }

    /// Whether `address` is the unit's end, with no code there. Clang has impossible cases go there.
    pub fn is_dead_end(&self, unit: &Unit, address: u64) -> bool {
        address == unit.end() && self.unit_at(address).is_none_or(|next| next.is_padding)
    }

    pub fn restrict_at(&mut self, address: u64, fate: Fate) {
        if let Some(index) = self.index_at(address) {
            self.units[index].restrict(fate);
        }
    }
}
