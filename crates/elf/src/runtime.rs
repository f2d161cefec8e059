//! The runtime's note, which says where the runtime's routines are.

use crate::notes::own_notes;
use crate::{Image, Machine, abi, field, follow_offset, x86_64};
use anyhow::{Context, Result, bail, ensure};
use object::Object;
use std::ops::Range;

const TOO_SHORT: &str = "the runtime's note is too short";

/// Where a [placed object](crate::PlacedObject) finds the runtime, of which it knows only names.
pub(crate) const OBJECT_RUNTIME: Range<u64> = 0x4eff_0000..0x4f00_0000;
const IN_OBJECT: RuntimeNote = {
    /// On arm64, a call can name only a multiple of four.
    const fn place(number: u64) -> u64 {
        OBJECT_RUNTIME.start + 4 * number
    }
    RuntimeNote {
        machine: Machine::X86_64,
        version: abi::KEY_PAGE_VERSION,
        code: OBJECT_RUNTIME,
        spill: [place(1), place(2)],
        fill: [place(3), place(4)],
        draw_shift: place(5),
        fail: [place(6); 2],
        recover: [place(7); 2],
        fail_pointer: place(8),
        pointer_routines: place(16)..OBJECT_RUNTIME.end,
        graph: 0..0,
    }
};

/// The address that such an object gives to an undefined symbol of the runtime.
pub(crate) fn routine_in_object(machine: Machine, name: &[u8]) -> Option<u64> {
    let note = IN_OBJECT;
    let name = name.strip_prefix(abi::RUNTIME_PREFIX.as_bytes())?;
    let mut placed = machine.numbers().pointer_routines.iter();
    if let Some(&(_, place)) = placed.find(|it| it.0.as_bytes() == name) {
        return Some(note.pointer_routines.start + u64::from(place));
    }
    Some(match name {
        b"spill" | b"mac_return" => note.spill[0],
        b"spill_frame" | b"mac_frame" => note.spill[1],
        b"fill" => note.fill[0],
        b"fill_frame" => note.fill[1],
        b"draw_shift" => note.draw_shift,
        b"fail_return" | b"fail_frame" => note.fail[0],
        b"recover_return" | b"recover_frame" => note.recover[0],
        b"fail_pointer" => note.fail_pointer,
        b"copy" | b"move" | b"sign_data" | b"check_data" | b"fail_jump" => {
            note.pointer_routines.start
        }
        b"personality" | b"mac_pointer" | b"draw_ticket" | b"redeem_ticket" | b"recover_ticket" => {
            note.code.start
        }
        _ => return None,
    })
}

/// The addresses of the runtime in one module.
#[derive(Clone, Debug)]
pub struct RuntimeNote {
    machine: Machine,
    /// Of the note and the key page. An object has that of the runtime which it asks for.
    pub version: u32,
    pub code: Range<u64>,
    /// Each without the frame pointer, and with it. In an outdated file, the first two both make
    /// and check a tag.
    pub spill: [u64; 2],
    pub fill: [u64; 2],
    pub draw_shift: u64,
    pub fail: [u64; 2],
    pub recover: [u64; 2],
    /// The routines for `pointers` that come back.
    pub pointer_routines: Range<u64>,
    pub fail_pointer: u64,
    /// The type graph. It is empty in a file from before there was one.
    pub graph: Range<u64>,
}

/// Code of ours that is linked apart from the runtime: a guard, or the reports of `cookies`.
#[derive(Clone, Debug)]
pub struct Annex {
    pub code: Range<u64>,
    /// The part of it that neither returns nor unwinds, such as what stands for `longjmp`.
    pub leaving: Range<u64>,
    /// Empty in a note of version 1.
    pub name: Vec<u8>,
}

/// A note's version, and the addresses that it names.
fn decode(bytes: &[u8], address: u64) -> Result<(u32, Vec<u64>)> {
    let (version, fields) = bytes.split_first_chunk().context(TOO_SHORT)?;
    let version = u32::from_le_bytes(*version);
    let addresses = match version {
        // Each is an offset from its own field.
        1 => (fields.chunks_exact(size_of::<i32>()).zip(1..))
            .map(|(bytes, index)| {
                let at = address.wrapping_add(index * size_of::<i32>() as u64);
                follow_offset(at, field(bytes, 0))
            })
            .collect(),
        // All have one origin, and the first stands for address 0.
        2 => {
            let words = fields.chunks_exact(size_of::<u64>());
            let mut words = words.map(|bytes| u64::from_le_bytes(field(bytes, 0)));
            let zero = words.next().context(TOO_SHORT)?;
            words.map(|word| word.wrapping_sub(zero)).collect()
        }
        _ => bail!("the runtime's note has version {version}, which this hauberk does not know"),
    };
    Ok((version, addresses))
}

impl Annex {
    pub fn read_all(image: &Image) -> Result<Vec<Self>> {
        const NAME_AT: usize = 36;
        let read = |(bytes, address): (&[u8], _)| {
            let name = bytes.iter().skip(NAME_AT).take_while(|&&byte| byte != 0);
            let (_, addresses) = decode(bytes, address)?;
            let &[start, last, leaving] = addresses.first_chunk().context(TOO_SHORT)?;
            let end = last.wrapping_add(image.machine().numbers().trap_size);
            Ok(Self {
                code: start..end,
                leaving: leaving..end,
                name: name.copied().collect(),
            })
        };
        own_notes(image.file.data(), abi::NOTE_TYPE_GUARD)
            .map(read)
            .collect()
    }
}

impl RuntimeNote {
    /// The note of `image`, if it has the runtime.
    pub fn read(image: &Image) -> Result<Option<Self>> {
        if image.is_object() {
            let is_current = image.file.symbol_by_name(abi::FORMAT_SYMBOL).is_some();
            let version = if is_current { IN_OBJECT.version } else { 1 };
            return Ok(Some(Self {
                machine: image.machine(),
                version,
                ..IN_OBJECT
            }));
        }
        let note = own_notes(image.file.data(), abi::NOTE_TYPE_RUNTIME).next();
        note.map(|(bytes, address)| Self::from_note(image.machine(), bytes, address))
            .transpose()
    }

    /// The routines for code pointers that have fixed places, by their names.
    pub fn placed_pointer_routines(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let all = self.machine.numbers().pointer_routines.iter();
        all.map(|&(name, place)| (name, self.pointer_routines.start.wrapping_add(place.into())))
    }

    /// The name of the routine for code pointers that starts at `address`, if it has a fixed place.
    pub fn pointer_routine_at(&self, address: u64) -> Option<&'static str> {
        let is_placed = self.pointer_routines.contains(&address) && !self.is_outdated();
        let mut all = is_placed.then(|| self.placed_pointer_routines())?;
        Some(all.find(|it| it.1 == address)?.0)
    }

    /// Whether an earlier Hauberk made the file.
    pub fn is_outdated(&self) -> bool {
        self.version < abi::KEY_PAGE_VERSION
    }

    fn from_note(machine: Machine, bytes: &[u8], address: u64) -> Result<Self> {
        let (version, addresses) = decode(bytes, address)?;
        let (&key_page, rest) = addresses.split_first().context(TOO_SHORT)?;
        // From version 2 on, the marker record comes next. Only the runtime needs it.
        let rest = rest.get(usize::from(version > 1)..).unwrap_or_default();
        let (named, further) = rest.split_first_chunk().context(TOO_SHORT)?;
        let &[
            fail_return,
            fail_frame,
            recover_return,
            recover_frame,
            last,
            routines_start,
            routines_end,
            fail_pointer,
        ] = named;
        let at = |offset: u32| key_page.wrapping_add(offset.into());
        let numbers = machine.numbers();
        let spill = match version {
            1 => x86_64::FIRST_SPILL,
            _ => numbers.spill,
        };
        let note = Self {
            machine,
            version,
            code: key_page..last.wrapping_add(numbers.trap_size),
            spill: spill.map(at),
            fill: numbers.fill.map(at),
            draw_shift: at(numbers.draw_shift),
            fail: [fail_return, fail_frame],
            recover: [recover_return, recover_frame],
            pointer_routines: routines_start..routines_end,
            fail_pointer,
            graph: (further.first_chunk()).map_or(0..0, |&[start, end]| start..end),
        };
        let for_pointers = [routines_start, routines_end, fail_pointer];
        let mut routines = note.fail.iter().chain(&note.recover).chain(&for_pointers);
        ensure!(
            routines.all(|routine| note.code.contains(routine)),
            "the runtime's note names a routine outside the runtime"
        );
        Ok(note)
    }
}
