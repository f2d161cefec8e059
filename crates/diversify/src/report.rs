//! Measures what was achieved.

use crate::patch::Patched;
use crate::units::{Code, Fate, Reason};
use anyhow::Result;
use hauberk_rewrite::File;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::collections::BTreeMap;

/// Of more sequences than this, an evenly spread sample is taken.
const MOST_SAMPLES: usize = 1 << 16;
/// The filter has at least so many places for each sample.
const FILTER_ROOM: usize = 32;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Amount {
    pub functions: usize,
    pub bytes: usize,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub rewritten: Amount,
    pub moved_whole: Amount,
    pub left: Amount,
    /// Of the last two.
    pub reasons: BTreeMap<Reason, Amount>,
    /// The shares of the old code's sequences that occur anywhere in the new.
    pub surviving_12: f64,
    pub surviving_32: f64,
    /// In bytes, before and after.
    pub code_size: [usize; 2],
    pub file_size: [usize; 2],
}

impl Report {
    pub(crate) fn measure(
        file: &File,
        code: &Code,
        patched: &Patched,
        size: usize,
    ) -> Result<Self> {
        let start = file.offset_of(&code.text)?;
        let place = start..start + (code.text.end - code.text.start) as usize;
        let old = &file.bytes[place.clone()];
        let new = [&patched.bytes[place], &patched.overflow].concat();
        let mut report = Self {
            surviving_12: surviving::<12>(old, &new),
            surviving_32: surviving::<32>(old, &new),
            code_size: [old.len(), new.len()],
            file_size: [file.bytes.len(), size],
            ..Self::default()
        };
        let in_text = (code.units.iter()).filter(|unit| code.text.contains(&unit.address));
        for unit in in_text.filter(|unit| !unit.is_padding) {
            let (total, reason) = match unit.fate {
                Fate::Rewritten => (&mut report.rewritten, None),
                Fate::Whole(reason) => (&mut report.moved_whole, Some(reason)),
                Fate::Left(reason) | Fate::Opaque(reason) => (&mut report.left, Some(reason)),
            };
            let part = reason.map(|it| report.reasons.entry(it).or_default());
            for amount in part.into_iter().chain([total]) {
                amount.functions += 1;
                amount.bytes += unit.bytes.len();
            }
        }
        Ok(report)
    }

    /// The share of all code that these bytes are.
    pub fn share(&self, amount: Amount) -> f64 {
        amount.bytes as f64
            / (self.rewritten.bytes + self.moved_whole.bytes + self.left.bytes) as f64
    }
}

impl Reason {
    pub fn explain(self) -> &'static str {
        match self {
            Self::MayBeData => "may hold data, or code that nothing is known to reach",
            Self::ComputedJump => "has a computed jump that no table explains",
            Self::ReadOrMeasured => "is read or measured by the program, or such code refers to it",
            Self::ReferredToInDoubt => "may be referred to by bytes that cannot be updated",
            Self::TiedToNeighbour => "relies on a neighbour's place, or the reverse",
            Self::InnerAddress => "has an address taken within it",
            Self::UnusualCode => "has an unusual branch or call",
            Self::UnusualTables => "has unwind or exception tables that are unusual, or missing",
            Self::Runtime => "is Hauberk's runtime, or may be start-up code",
            Self::OtherSection => "lies outside `.text`",
        }
    }
}

fn surviving<const LENGTH: usize>(old: &[u8], new: &[u8]) -> f64 {
    let places = (old.len().clamp(1, 2 * MOST_SAMPLES) * FILTER_ROOM).next_power_of_two();
    // Most sequences are ruled out by their two ends.
    let slot = |sequence: &[u8]| {
        let word = |bytes: Option<&[u8; 8]>| bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes));
        let ends = word(sequence.first_chunk()) ^ word(sequence.last_chunk()).rotate_left(29);
        (ends.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - places.ilog2())) as usize
    };
    // With a bit for each place, it fits into the processor's cache.
    let mut filter = vec![0u8; places / 8];
    let mut samples: FxHashMap<&[u8], usize> = FxHashMap::default();
    samples.reserve(old.len().min(MOST_SAMPLES));
    // An odd step keeps clear of the code's alignment.
    for sequence in old.windows(LENGTH).step_by((old.len() / MOST_SAMPLES) | 1) {
        filter[slot(sequence) / 8] |= 1 << (slot(sequence) % 8);
        *samples.entry(sequence).or_default() += 1;
    }
    let total: usize = samples.values().sum();
    let is_marked = |place: usize| filter[place / 8] >> (place % 8) & 1 != 0;
    let candidates = new.windows(LENGTH).filter(|it| is_marked(slot(it)));
    let found: usize = candidates.filter_map(|it| samples.remove(it)).sum();
    found as f64 / total.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::surviving;

    #[test]
    fn a_sequence_survives_wherever_it_has_gone() {
        let old: Vec<u8> = (0..111).collect();
        assert_eq!(surviving::<12>(&old, &old), 1.0);
        assert_eq!(surviving::<12>(&old, &[&[7; 9], &old[50..]].concat()), 0.5);
        assert_eq!(surviving::<32>(&old, &old[..31]), 0.0);
    }
}
