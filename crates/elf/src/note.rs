//! The runtime's note, which says where the runtime's routines are.

use crate::{Image, field, follow_offset};
use anyhow::{Context, Result, ensure};
use object::LittleEndian as LE;
use object::read::elf::ProgramHeader;
use std::ops::Range;

const NAME: &[u8] = b"Hauberk";
const TYPE: u32 = 1;
const ANNEX_TYPE: u32 = 2;
const VERSION: u32 = 1;

const KEY_PAGE_AT: usize = 4;
const FAIL_RETURN_AT: usize = 8;
const FAIL_FRAME_AT: usize = 12;
const RECOVER_RETURN_AT: usize = 16;
const RECOVER_FRAME_AT: usize = 20;
const LAST_BYTE_AT: usize = 24;
const POINTER_ROUTINES_AT: usize = 28;
const POINTER_ROUTINES_END_AT: usize = 32;
const FAIL_POINTER_AT: usize = 36;
const SIZE: usize = 40;

const ANNEX_START_AT: usize = 4;
const ANNEX_LAST_BYTE_AT: usize = 8;
const ANNEX_LEAVING_AT: usize = 12;
const ANNEX_SIZE: usize = 16;

const MAC_FRAME_IN_PAGE: u64 = 192;

/// Where a [placed object](crate::PlacedObject) finds the runtime, of which it knows only names.
pub(crate) const OBJECT_RUNTIME: Range<u64> = 0x7000_0000..0x7000_1000;
const IN_OBJECT: RuntimeNote = {
    let start = OBJECT_RUNTIME.start;
    RuntimeNote {
        code: OBJECT_RUNTIME,
        mac_return: start + 1,
        mac_frame: start + 2,
        fail: [start + 3; 2],
        recover: [start + 4; 2],
        pointer_routines: start + 5..start + 6,
        fail_pointer: start + 6,
    }
};

/// The address that such an object gives to an undefined symbol of the runtime.
pub(crate) fn routine_in_object(name: &[u8]) -> Option<u64> {
    let note = IN_OBJECT;
    Some(match name.strip_prefix(b"__hauberk_")? {
        b"mac_return" => note.mac_return,
        b"mac_frame" => note.mac_frame,
        b"fail_return" | b"fail_frame" => note.fail[0],
        b"recover_return" | b"recover_frame" => note.recover[0],
        b"fail_pointer" => note.fail_pointer,
        b"sign" | b"check" | b"check_slowly" | b"label" | b"accept" | b"lend" | b"move"
        | b"sign_data" | b"check_data" | b"bad_use" | b"bad_escape" => note.pointer_routines.start,
        b"personality" | b"mac_pointer" | b"draw_shift" | b"draw_ticket" | b"redeem_ticket"
        | b"recover_ticket" => note.code.start,
        _ => return None,
    })
}

/// The addresses of the runtime in one module.
#[derive(Clone, Debug)]
pub struct RuntimeNote {
    pub code: Range<u64>,
    pub mac_return: u64,
    pub mac_frame: u64,
    pub fail: [u64; 2],
    pub recover: [u64; 2],
    /// The routines for `pointers` that come back.
    pub pointer_routines: Range<u64>,
    pub fail_pointer: u64,
}

/// Code of ours that is linked apart from the runtime: a guard, or the reports of `cookies`.
#[derive(Clone, Debug)]
pub struct Annex {
    pub code: Range<u64>,
    /// The part of it that neither returns nor unwinds, such as what stands for `longjmp`.
    pub leaving: Range<u64>,
}

/// The contents and the address of each of our notes of one type.
fn find<'data>(image: &Image<'data>, wanted: u32) -> Result<Vec<(&'data [u8], u64)>> {
    let data = image.file.data();
    let mut found = Vec::new();
    for segment in image.file.elf_program_headers() {
        let Some(notes) = segment.notes(LE, data).context("bad note segment")? else {
            continue;
        };
        let start = segment.data(LE, data).unwrap_or_default().as_ptr().addr();
        for note in notes {
            let note = note.context("bad note")?;
            if note.name() == NAME && note.n_type(LE) == wanted {
                let distance = note.desc().as_ptr().addr().wrapping_sub(start);
                let address = segment.p_vaddr(LE).wrapping_add(distance as u64);
                found.push((note.desc(), address));
            }
        }
    }
    Ok(found)
}

/// Checks a note's size and version, and returns a reader of its offsets.
fn offsets(bytes: &[u8], address: u64, size: usize) -> Result<impl Fn(usize) -> u64 + Copy> {
    ensure!(bytes.len() >= size, "the runtime's note is too short");
    let version = u32::from_le_bytes(field(bytes, 0));
    ensure!(
        version == VERSION,
        "the runtime's note has version {version}, which this hauberk does not know"
    );
    Ok(move |at: usize| follow_offset(address.wrapping_add(at as u64), field(bytes, at)))
}

impl Annex {
    pub fn read_all(image: &Image) -> Result<Vec<Self>> {
        let decode = |(bytes, address)| {
            let target = offsets(bytes, address, ANNEX_SIZE)?;
            let end = target(ANNEX_LAST_BYTE_AT).wrapping_add(1);
            Ok(Self {
                code: target(ANNEX_START_AT)..end,
                leaving: target(ANNEX_LEAVING_AT)..end,
            })
        };
        find(image, ANNEX_TYPE)?.into_iter().map(decode).collect()
    }
}

impl RuntimeNote {
    /// The note of `image`, if it has the runtime.
    pub fn read(image: &Image) -> Result<Option<Self>> {
        if image.is_object() {
            return Ok(Some(IN_OBJECT));
        }
        let decode = |&(bytes, address)| Self::decode(bytes, address);
        find(image, TYPE)?.first().map(decode).transpose()
    }

    fn decode(bytes: &[u8], address: u64) -> Result<Self> {
        let target = offsets(bytes, address, SIZE)?;
        let key_page = target(KEY_PAGE_AT);
        let note = Self {
            code: key_page..target(LAST_BYTE_AT).wrapping_add(1),
            mac_return: key_page,
            mac_frame: key_page.wrapping_add(MAC_FRAME_IN_PAGE),
            fail: [FAIL_RETURN_AT, FAIL_FRAME_AT].map(target),
            recover: [RECOVER_RETURN_AT, RECOVER_FRAME_AT].map(target),
            pointer_routines: target(POINTER_ROUTINES_AT)..target(POINTER_ROUTINES_END_AT),
            fail_pointer: target(FAIL_POINTER_AT),
        };
        let for_pointers = [
            note.pointer_routines.start,
            note.pointer_routines.end,
            note.fail_pointer,
        ];
        let mut routines = note.fail.iter().chain(&note.recover).chain(&for_pointers);
        ensure!(
            routines.all(|routine| note.code.contains(routine)),
            "the runtime's note names a routine outside the runtime"
        );
        Ok(note)
    }
}
