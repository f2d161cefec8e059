//! What diversified files and their stubs share: the note that marks them, and no-ops.

use crate::output::note;
use fastrand::Rng;
use hauberk_elf::find_note;
use sha2::{Digest, Sha256};

const DIVERSIFIED_NOTE: u32 = hauberk_elf::abi::NOTE_TYPE_DIVERSIFIED;
const VERSION: u64 = 1;

const NOP: u8 = 0x90;
const LONG_NOP: [u8; 2] = [0x0f, 0x1f];
/// rax, rcx, rdx, rbx and rsi. A `nopl` on rdi is a note to the runtime.
const BASES: [u8; 5] = [0, 1, 2, 3, 6];
const WITH_BYTE: u8 = 0x40;
/// The forms that the makers of processors recommend, by length.
const PADDING: [&[u8]; 8] = [
    b"\x90",
    b"\x66\x90",
    b"\x0f\x1f\x00",
    b"\x0f\x1f\x40\x00",
    b"\x0f\x1f\x44\x00\x00",
    b"\x66\x0f\x1f\x44\x00\x00",
    b"\x0f\x1f\x80\x00\x00\x00\x00",
    b"\x0f\x1f\x84\x00\x00\x00\x00\x00",
];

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

/// One instruction.
pub fn random_nop(random: &mut Rng) -> Vec<u8> {
    let base = BASES[random.usize(..BASES.len())];
    match random.u8(..6) {
        0 | 1 => vec![NOP],
        2 => PADDING[1].to_vec(),
        3 | 4 => [&LONG_NOP[..], &[base]].concat(),
        _ => [&LONG_NOP[..], &[WITH_BYTE | base, random.u8(..)]].concat(),
    }
}

/// So many bytes of no-ops.
pub fn nops(size: usize) -> impl Iterator<Item = u8> {
    let whole = std::iter::repeat_n(PADDING[PADDING.len() - 1], size / PADDING.len());
    let rest = (size % PADDING.len())
        .checked_sub(1)
        .map(|index| PADDING[index]);
    whole.chain(rest).flatten().copied()
}
