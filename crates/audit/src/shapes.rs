//! Personality thunks, and whether the frame is as they say at each call.

use crate::processor::Processor;
use crate::returns::Path;
use crate::rules::Rule;
use crate::surroundings::Surroundings;
use hauberk_code::{Callee, Pointer, callee};
use hauberk_elf::{Image, RuntimeNote, abi};
use hauberk_isa::Flow;
use std::ops::Range;

/// No thunk is longer, in bytes.
const LONGEST_THUNK: u64 = 32;

/// Where a thunk says that its functions keep their return address and area.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub slot: i64,
    pub area: i64,
    pub depth: i64,
    flags: u32,
}

/// What an unwinder runs for one part of a function.
#[derive(Clone, Copy, Debug)]
pub enum Personality {
    /// The part has no unwind entry, so an unwinder stops there.
    Impassable,
    None,
    Thunk(Shape),
    Other,
}

impl Personality {
    /// Of the code that starts at `start`.
    pub fn of<I: Processor>(file: &Surroundings, start: u64) -> Self {
        let thunk = |address| {
            let region = file.map.region_at(address)?;
            thunk_shape::<I>(file.image, file.note?, &(address..region.code.end))
        };
        match file.survey.unwind.personality(start) {
            None => Self::Impassable,
            Some(None) => Self::None,
            Some(Some(Pointer::Direct(address))) => thunk(address).map_or(Self::Other, Self::Thunk),
            Some(Some(Pointer::Indirect(_))) => Self::Other,
        }
    }
}

/// The shape that `code` passes to the runtime, if it is a thunk and nothing more.
pub fn thunk_shape<I: Processor>(
    image: &Image,
    note: &RuntimeNote,
    code: &Range<u64>,
) -> Option<Shape> {
    if code.end - code.start > LONGEST_THUNK {
        return None;
    }
    let steps: Vec<I> = I::read(image, code.clone())
        .filter(|step| !step.is_idle() && !step.is_padding())
        .collect();
    let (jump, setup) = steps
        .split_last()
        .filter(|(jump, _)| jump.flow() == Flow::Jump)?;
    let shape = I::shape_address(setup)?;
    let is_thunk = matches!(callee(image, jump), Callee::Local(at) if note.code.contains(&at));
    is_thunk.then(|| Shape::read(image.bytes_from(shape)))?
}

impl Shape {
    fn read(bytes: &[u8]) -> Option<Self> {
        let (slot, bytes) = bytes.split_first_chunk()?;
        let (area, bytes) = bytes.split_first_chunk()?;
        let (depth, bytes) = bytes.split_first_chunk()?;
        Some(Self {
            slot: i32::from_le_bytes(*slot).into(),
            area: i32::from_le_bytes(*area).into(),
            depth: i32::from_le_bytes(*depth).into(),
            flags: u32::from_le_bytes(*bytes.first_chunk()?),
        })
    }

    pub fn has(self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// Proves that an unwinder which leaves the frame at a call checks it, and raises no false alarm.
/// `next` lies after the call. Tells whether the check goes on after a violation.
pub fn prove_call<I, P: Path<I>>(
    personality: Personality,
    state: &P,
    next: Option<&I>,
) -> Result<bool, Rule> {
    let shape = match personality {
        Personality::Thunk(shape) if shape.has(abi::SHAPE_COMMITTED) => shape,
        Personality::Thunk(_) | Personality::Impassable => return Ok(false),
        Personality::None if !state.has_committed() => return Ok(false),
        Personality::None | Personality::Other => return Err(Rule::UncheckedUnwinding),
    };
    let note = next.and_then(P::note_in).unwrap_or(0);
    if note == abi::CALL_UNCHECKED.into() || state.fits(shape, note) {
        Ok(shape.has(abi::SHAPE_RECOVER))
    } else if !state.has_committed() {
        Err(Rule::NeverSigned)
    } else if state.height().is_none() && !shape.has(abi::SHAPE_FRAME_POINTER) {
        Err(Rule::StackLost)
    } else {
        Err(Rule::WrongShape)
    }
}
