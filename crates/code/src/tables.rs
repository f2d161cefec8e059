//! Reads jump tables.
//!
//! No table states its length, and the constants after one may look like entries. So a table is
//! read up to the start of the next, and the caller stops at the first entry that cannot be a case.

use hauberk_elf::Image;
use rustc_hash::FxHashSet;

/// How a table names its targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Pointers.
    Absolute,
    /// 32-bit distances from the start of the table, as in position-independent code.
    Relative,
    /// Distances from a label, as in `goto *(&&label + table[index])`.
    FromLabel { label: u64, size: usize },
    /// The same, in units of `1 << shift` bytes.
    Scaled {
        label: u64,
        size: usize,
        shift: u8,
        is_signed: bool,
    },
}

impl Encoding {
    pub const fn entry_size(self) -> usize {
        match self {
            Self::Absolute => size_of::<u64>(),
            Self::Relative => size_of::<i32>(),
            Self::FromLabel { size, .. } | Self::Scaled { size, .. } => size,
        }
    }

    /// What the entries of a table at `table` would name, up to the end of its section.
    #[inline]
    pub fn targets(self, image: &Image, table: u64) -> impl Iterator<Item = u64> {
        let size = self.entry_size();
        let entries = image.bytes_from(table).chunks_exact(size).enumerate();
        entries.map_while(move |(index, entry)| match self {
            Self::Absolute => image.pointer_at(table + (index * size) as u64),
            Self::Relative => Some(table.wrapping_add_signed(signed(entry))),
            Self::FromLabel { label, .. } => Some(label.wrapping_add_signed(signed(entry))),
            Self::Scaled {
                label,
                shift,
                is_signed,
                ..
            } => {
                let kept = if is_signed {
                    u64::MAX
                } else {
                    u64::MAX >> (u64::BITS - size as u32 * u8::BITS)
                };
                Some(label.wrapping_add((signed(entry) as u64 & kept) << shift))
            }
        })
    }
}

#[inline]
fn signed(entry: &[u8]) -> i64 {
    let highest = (entry.iter()).fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56);
    highest as i64 >> (u64::BITS - entry.len() as u32 * u8::BITS)
}

/// The addresses at which a table, or other data, is taken to start.
pub struct Starts(pub FxHashSet<u64>);

impl Starts {
    /// As [`Encoding::targets`], but only up to the next start.
    pub fn targets(&self, image: &Image, table: u64, how: Encoding) -> impl Iterator<Item = u64> {
        let places = (table..u64::MAX).step_by(how.entry_size());
        let own = places.take_while(move |at| *at == table || !self.0.contains(at));
        how.targets(image, table).zip(own).map(|(target, _)| target)
    }
}
