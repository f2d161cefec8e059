//! The note that says how a file was signed (`docs/formats.md`).

use crate::options::{Format, NUMBER_LIMIT, Options};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::ops::Range;

pub const TYPE: u32 = hauberk_elf::abi::NOTE_TYPE_SIGNED;
const VERSION: u32 = 1;
/// Where it has what is filled in last.
pub const KEY_ID: Range<usize> = 8..16;
pub const DIGEST: Range<usize> = 16..48;
pub const SEAL: Range<usize> = 48..64;
const SET_SIZE: usize = (NUMBER_LIMIT / u8::BITS) as usize;
/// By their number in the note, from 1.
const FORMATS: [Format; 2] = [Format::Compact, Format::Full];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// As [`Key::id`](hauberk_signature::Key::id) gives it.
    pub key_id: [u8; 8],
    /// The addresses of all stubs.
    pub stubs: Range<u64>,
    pub options: Options,
}

impl Note {
    /// `None` if the file is not signed. This reads only the file's headers and notes.
    pub fn read(file: &[u8]) -> Result<Option<Note>> {
        let Some(mut bytes) = hauberk_elf::find_note(file, TYPE) else {
            return Ok(None);
        };
        ensure!(
            take(&mut bytes).map(u32::from_le_bytes) == Some(VERSION),
            "another version of Hauberk signed it; sign the original file again"
        );
        let note =
            Self::parse(bytes).context("its note is corrupt; sign the original file again")?;
        Ok(Some(note))
    }

    fn parse(mut bytes: &[u8]) -> Option<Note> {
        let bytes = &mut bytes;
        let format = u32::from_le_bytes(take(bytes)?).checked_sub(1)?;
        let key_id = take(bytes)?;
        take::<{ SEAL.end - DIGEST.start }>(bytes)?;
        Some(Note {
            key_id,
            stubs: u64::from_le_bytes(take(bytes)?)..u64::from_le_bytes(take(bytes)?),
            options: Options {
                format: *FORMATS.get(format as usize)?,
                listed: to_set(take(bytes)?),
                denied: to_set(take(bytes)?),
            },
        })
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        [
            &VERSION.to_le_bytes()[..],
            &(self.options.format as u32 + 1).to_le_bytes(),
            &self.key_id,
            &[0; SEAL.end - DIGEST.start],
            &self.stubs.start.to_le_bytes(),
            &self.stubs.end.to_le_bytes(),
            &to_bits(&self.options.listed),
            &to_bits(&self.options.denied),
        ]
        .concat()
    }
}

/// Where a file has the contents of its note.
pub fn offset(file: &[u8]) -> Option<usize> {
    let note = hauberk_elf::find_note(file, TYPE).filter(|note| note.len() >= SEAL.end)?;
    Some(note.as_ptr().addr() - file.as_ptr().addr())
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

fn to_bits(numbers: &BTreeSet<u32>) -> [u8; SET_SIZE] {
    let mut bits = [0; SET_SIZE];
    for number in numbers.range(..NUMBER_LIMIT) {
        bits[(number / u8::BITS) as usize] |= 1 << (number % u8::BITS);
    }
    bits
}

fn to_set(bits: [u8; SET_SIZE]) -> BTreeSet<u32> {
    let is_set = |number: &u32| bits[(number / u8::BITS) as usize] & 1 << (number % u8::BITS) != 0;
    (0..NUMBER_LIMIT).filter(is_set).collect()
}
