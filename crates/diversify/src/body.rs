//! Rewrites one function: shuffles its chains of blocks, inserts fillers, and fits its branches.

use crate::units::{Code, Fate, Unit};
use fastrand::Rng;
use hauberk_isa::fillers::{self, nops};
use hauberk_isa::{Decoded, FILL, Flow, Jump, TRAP};
use std::ops::{Range, RangeInclusive};

/// The bytes of code between two fillers. Outside loops, no 32 bytes stay together.
const GAP: RangeInclusive<u32> = 10..=30;
const GAP_IN_LOOPS: RangeInclusive<u32> = 20..=40;
/// A backward branch over at most so many bytes is taken for a hot loop, whose blocks stay together.
const LONGEST_LOOP: u64 = 256;
const LOOP_ALIGNMENT: u32 = 16;

/// Where one instruction has gone, from the start of the body.
#[derive(Clone, Default)]
pub struct Place {
    /// Where its filler and padding start.
    pub start: u32,
    pub at: u32,
    /// 0 if it was dropped.
    pub size: u32,
    filler_size: u8,
    is_aligned: bool,
    /// The instruction within the body that it jumps to.
    pub goes_to: Option<u32>,
}

pub struct Body {
    /// Its references to other units are still to be filled in.
    pub bytes: Vec<u8>,
    /// One for each instruction, and one for what follows the last: a jump, a trap or nothing.
    pub places: Vec<Place>,
    /// Their indexes, in the new order.
    pub order: Vec<usize>,
}

impl Body {
    pub fn rewrite(code: &Code, unit: &Unit, random: &mut Rng) -> Self {
        let mut places = plan_places(code, unit);
        let in_loop = find_loops(unit, &mut places);
        let mut chains = chains(unit, &in_loop);
        random.shuffle(&mut chains[1..]);
        let order: Vec<usize> = chains.into_iter().flatten().collect();
        let mut body = Self {
            bytes: Vec::new(),
            places,
            order,
        };
        let fillers = body.choose_fillers(unit, &in_loop, random);
        while body.lay_out(unit) {}
        body.emit(unit, fillers, random);
        body
    }

    /// Gives their bytes, in the new order.
    fn choose_fillers(&mut self, unit: &Unit, in_loop: &[bool], random: &mut Rng) -> Vec<u8> {
        let dead_flags = fillers::dead_flags(&unit.ops);
        let (mut all, mut passed, mut gap) = (Vec::new(), 0, None);
        for &index in self.order.iter().filter(|&&index| index < unit.ops.len()) {
            let place = &mut self.places[index];
            let range = if in_loop[index] { GAP_IN_LOOPS } else { GAP };
            if passed >= *gap.get_or_insert_with(|| random.u32(range))
                && place.size != 0
                && !unit.ops[index].is_padding()
                && index > 0
                && unit.is_live[index - 1]
                && unit.ops[index - 1].falls_through()
                && !fillers::are_inseparable(&unit.ops[index - 1], &unit.ops[index])
            {
                // A true no-op needs no execution unit.
                let filler = fillers::filler(dead_flags[index] && !in_loop[index], random);
                place.filler_size = filler.len() as u8;
                all.extend(filler);
                (passed, gap) = (0, None);
            }
            passed += place.size;
        }
        all
    }

    /// Gives each instruction its offset, and tells whether a branch then had to grow.
    fn lay_out(&mut self, unit: &Unit) -> bool {
        let mut here: u32 = 0;
        for &index in &self.order {
            let place = &mut self.places[index];
            place.start = here;
            place.at = here + u32::from(place.filler_size);
            if place.is_aligned {
                place.at = place.at.next_multiple_of(LOOP_ALIGNMENT);
            }
            here = place.at + place.size;
        }
        let mut has_grown = false;
        for (index, op) in unit.ops.iter().enumerate() {
            let is_too_far = i8::try_from(self.distance(index)).is_err();
            if is_too_far && self.places[index].size == Jump::SHORT_SIZE {
                self.places[index].size = Jump::like(op).size();
                has_grown = true;
            }
        }
        has_grown
    }

    /// 0 unless it is a jump within the body.
    fn distance(&self, index: usize) -> i32 {
        let place = &self.places[index];
        let target = place.goes_to.map(|it| self.places[it as usize].at);
        target.map_or(0, |at| at.wrapping_sub(place.at + place.size) as i32)
    }

    fn emit(&mut self, unit: &Unit, fillers: Vec<u8>, random: &mut Rng) {
        let mut fillers = fillers.into_iter();
        let mut out = Vec::with_capacity(2 * unit.bytes.len());
        for &index in &self.order {
            let place = &self.places[index];
            if place.at != place.start {
                out.extend(fillers.by_ref().take(place.filler_size.into()));
                out.extend(nops(place.at as usize - out.len()));
            }
            let Some(op) = unit.ops.get(index) else {
                out.extend(ending(unit, place.size != 0));
                continue;
            };
            let distance = self.distance(index);
            match (op.flow(), place.size) {
                (_, 0) => {}
                (Flow::Jump | Flow::JumpIf, Jump::SHORT_SIZE) => {
                    out.extend(Jump::like(op).short().encode(distance))
                }
                (Flow::Jump | Flow::JumpIf, _) => out.extend(Jump::like(op).encode(distance)),
                _ => {
                    out.extend(unit.bytes_of(op));
                    fillers::vary(&mut out[place.at as usize..], random);
                }
            }
        }
        self.bytes = out;
    }
}

/// The bytes of a unit whose instructions keep their distances, and so only change their encodings.
pub fn in_shape(unit: &Unit, random: &mut Rng) -> Vec<u8> {
    let mut bytes = unit.bytes.to_vec();
    for op in unit.ops.iter().filter(|_| !unit.is_verbatim) {
        let own = &mut bytes[unit.offset_of(op) as usize..][..op.size() as usize];
        fillers::vary(own, random);
    }
    if unit.fate.moves() {
        bytes.extend(ending(unit, true));
    }
    bytes
}

/// What follows a unit's last instruction. A jump's distance is still to be filled in.
pub fn ending(unit: &Unit, is_reached: bool) -> Vec<u8> {
    match unit.continues {
        Some(_) => Jump::ALWAYS.encode(0),
        None if unit.fate != Fate::Rewritten => vec![FILL],
        // Other blocks may follow, and a breakpoint would seem to lead to them.
        None if is_reached => TRAP.to_vec(),
        None => Vec::new(),
    }
}

/// Gives each instruction its least size.
fn plan_places(code: &Code, unit: &Unit) -> Vec<Place> {
    let ops = &unit.ops;
    let mut places = vec![Place::default(); ops.len() + 1];
    let mut is_end_reached = unit.runs_off_its_end();
    for (index, (op, place)) in ops.iter().zip(&mut places).enumerate() {
        // A no-op of one byte may be a probe, and one after a call may be a note.
        let only_aligns =
            op.flow() == Flow::Nop && op.size() > 1 && index > 0 && !ops[index - 1].is_call();
        if op.jump_target().is_some() {
            let is_dead_end = code.is_dead_end(unit, op.target());
            is_end_reached |= is_dead_end;
            let target = ops.index_of(op.target());
            place.goes_to = (target.or(is_dead_end.then_some(ops.len()))).map(|it| it as u32);
            place.size = (place.goes_to).map_or(Jump::like(op).size(), |_| Jump::SHORT_SIZE);
        } else if !(only_aligns || op.is_padding() && !unit.is_live[index]) {
            place.size = op.size();
        }
    }
    places[ops.len()].size = ending(unit, is_end_reached).len() as u32;
    places
}

/// Tells which instructions are in a short loop, and keeps the alignment of those that start one.
fn find_loops(unit: &Unit, places: &mut [Place]) -> Vec<bool> {
    let mut in_loop = vec![false; places.len()];
    for (index, op) in unit.ops.iter().enumerate() {
        let target = places[index].goes_to.map(|it| it as usize);
        let Some(head) = target.filter(|&head| head <= index) else {
            continue;
        };
        let start = &unit.ops[head];
        // Compilers also jump back to share an epilogue.
        let returns = || (unit.ops[head..index].iter()).any(|op| op.flow() == Flow::Return);
        if op.address() - start.address() <= LONGEST_LOOP && !returns() {
            in_loop[head..=index].fill(true);
            let was_padded = head > 0 && places[head - 1].size == 0;
            places[head].is_aligned |=
                was_padded && start.address() % u64::from(LOOP_ALIGNMENT) == 0;
        }
    }
    in_loop
}

/// The runs of instructions that stay together. The first holds the entry.
fn chains(unit: &Unit, in_loop: &[bool]) -> Vec<Range<usize>> {
    let (mut chains, mut start) = (Vec::new(), 0);
    for (index, op) in unit.ops.iter().enumerate() {
        let stays_in_loop = in_loop[index] && in_loop[index + 1];
        let has_more = unit.ops.get(index + 1).is_some();
        if !op.falls_through() && !stays_in_loop && has_more {
            chains.push(start..index + 1);
            start = index + 1;
        }
    }
    chains.push(start..unit.ops.len() + 1);
    chains
}
