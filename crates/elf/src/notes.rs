//! The one reader of ELF notes.
//!
//! A segment's alignment does not tell that of its notes: mold 1.10 puts notes that are aligned to
//! 4 and to 8 bytes into one segment, which `object` cannot read. Those aligned to 8 are GNU's
//! properties, which need no padding inside. So all are read as aligned to 4, and a zero word before
//! a multiple of 8 is padding.

use object::elf::{self, FileHeader64, NoteHeader32};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endian, LittleEndian as LE, pod};

/// The name of Hauberk's own notes.
pub const NOTE_NAME: &[u8] = crate::abi::NOTE_NAME.as_bytes();
const ALIGNMENT: usize = 4;
const WIDE_ALIGNMENT: usize = 8;

pub struct Note<'data> {
    /// Without its final zeros.
    pub name: &'data [u8],
    pub kind: u32,
    pub contents: &'data [u8],
    /// Of the contents, from the start of the section or segment.
    offset: usize,
    /// From its header to the end of its contents.
    pub(crate) whole: &'data [u8],
}

/// The notes in the bytes of a section or segment, up to the first that is malformed.
pub fn notes<E: Endian>(endian: E, bytes: &[u8], alignment: u64) -> impl Iterator<Item = Note<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let may_be_padding = alignment == WIDE_ALIGNMENT as u64 && at % WIDE_ALIGNMENT != 0;
        if may_be_padding && bytes.get(at..)?.starts_with(&[0; ALIGNMENT]) {
            at += ALIGNMENT;
        }
        let (header, rest) = pod::from_bytes::<NoteHeader32<E>>(bytes.get(at..)?).ok()?;
        let name = rest.get(..header.n_namesz.get(endian) as usize)?;
        let offset = at + size_of_val(header) + name.len().next_multiple_of(ALIGNMENT);
        let contents = (bytes.get(offset..)?).get(..header.n_descsz.get(endian) as usize)?;
        let whole = &bytes[at..offset + contents.len()];
        at = offset + contents.len().next_multiple_of(ALIGNMENT);
        Some(Note {
            name: name.split(|&byte| byte == 0).next()?,
            kind: header.n_type.get(endian),
            contents,
            offset,
            whole,
        })
    })
}

/// The contents and the address of each of Hauberk's notes of one type. It reads only the headers
/// and the notes.
pub(crate) fn own_notes(file: &[u8], kind: u32) -> impl Iterator<Item = (&[u8], u64)> {
    let header = FileHeader64::<LE>::parse(file).ok();
    let segments = header.and_then(|it| it.program_headers(it.endian().ok()?, file).ok());
    (segments.into_iter().flatten())
        .filter(|segment| segment.p_type(LE) == elf::PT_NOTE)
        .flat_map(move |segment| {
            let bytes = segment.data(LE, file).unwrap_or_default();
            let start = segment.p_vaddr(LE);
            notes(LE, bytes, segment.p_align(LE))
                .filter(move |note| note.name == NOTE_NAME && note.kind == kind)
                .map(move |note| (note.contents, start.wrapping_add(note.offset as u64)))
        })
}

/// The contents of Hauberk's first note of this type.
pub fn find_note(file: &[u8], kind: u32) -> Option<&[u8]> {
    own_notes(file, kind).next().map(|(contents, _)| contents)
}
