//! The note that marks a diversified file, and from which its stubs draw their no-ops.

use crate::output::note;
use fastrand::Rng;
use hauberk_elf::find_note;
use sha2::{Digest, Sha256};

const DIVERSIFIED_NOTE: u32 = hauberk_elf::abi::NOTE_TYPE_DIVERSIFIED;
const VERSION: u64 = 1;

/// The whole note. The stubs will take their no-ops from `mark`.
pub fn diversified_note(mark: u64, source: &[u8]) -> Vec<u8> {
    let words = [VERSION, mark].map(u64::to_le_bytes);
    note(
        DIVERSIFIED_NOTE,
        &[words.as_flattened(), &Sha256::digest(source)].concat(),
    )
}

/// The mark, and the digest of the source.
fn read_note(file: &[u8]) -> Option<(u64, &[u8])> {
    let rest = find_note(file, DIVERSIFIED_NOTE)?.strip_prefix(&VERSION.to_le_bytes())?;
    let (mark, digest) = rest.split_first_chunk()?;
    Some((u64::from_le_bytes(*mark), digest))
}

pub fn is_diversified(file: &[u8]) -> bool {
    find_note(file, DIVERSIFIED_NOTE).is_some()
}

pub fn is_diversified_from(file: &[u8], source: &[u8]) -> bool {
    read_note(file).is_some_and(|(_, digest)| *digest == *Sha256::digest(source))
}

/// The choices for the stubs of a diversified file.
pub fn for_stubs(file: &[u8]) -> Option<Rng> {
    read_note(file).map(|(mark, _)| Rng::with_seed(mark))
}
