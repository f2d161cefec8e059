//! Gives each unit its new place: in the room that the moved code leaves, or else in a new segment.

use crate::body::{self, Body};
use crate::seed::{Purpose, Seed};
use crate::units::{Code, Fate, Unit};
use hauberk_isa::Decoded;
use hauberk_rewrite::PAGE;
use std::collections::BTreeSet;
use std::ops::Range;

const USUAL_ALIGNMENT: u64 = 16;
/// Code that moves whole keeps its place within a cache line.
const LINE: u64 = 64;

pub struct Placed {
    pub address: u64,
    pub size: u64,
    /// If it is rewritten.
    pub body: Option<Body>,
}

pub struct Plan<'a, 'data> {
    pub code: &'a Code<'data>,
    /// One for each unit.
    pub placed: Vec<Placed>,
    /// The new segment.
    pub overflow: Range<u64>,
}

impl<'a, 'data> Plan<'a, 'data> {
    pub fn make(code: &'a Code<'data>, seed: Seed, overflow: u64) -> Self {
        let prepare = |unit: &Unit| {
            let is_rewritten = unit.fate == Fate::Rewritten && !unit.is_padding;
            let body =
                is_rewritten.then(|| Body::rewrite(code, unit, &mut seed.random(unit.address)));
            let size = match &body {
                Some(body) => body.bytes.len(),
                None if unit.fate.moves() => unit.bytes.len() + body::ending(unit, true).len(),
                None => unit.bytes.len(),
            };
            Placed {
                address: unit.address,
                size: size as u64,
                body,
            }
        };
        let mut plan = Self {
            code,
            placed: code.units.iter().map(prepare).collect(),
            overflow: overflow..overflow,
        };
        let moves =
            |&index: &usize| code.units[index].fate.moves() && !code.units[index].is_padding;
        let mut order: Vec<usize> = (0..code.units.len()).filter(moves).collect();
        order.sort_by_cached_key(|&index| seed.number(Purpose::Place, code.units[index].address));
        let mut holes = holes(code);
        for index in order {
            plan.place(index, &mut holes);
        }
        plan
    }

    /// Takes the smallest hole that will do.
    fn place(&mut self, index: usize, holes: &mut BTreeSet<(u64, u64)>) {
        let alignment = alignment(self.code, index);
        let placed = &mut self.placed[index];
        let phase = placed.address % alignment;
        let fit = |from: u64| from + (alignment + phase - from % alignment) % alignment;
        let mut fitting = holes.range((placed.size + alignment - 1, 0)..);
        match fitting.next().copied() {
            Some(hole @ (size, start)) => {
                holes.remove(&hole);
                placed.address = fit(start);
                let end = placed.address + placed.size;
                holes.insert((start + size - end, end));
            }
            None => {
                placed.address = fit(self.overflow.end);
                self.overflow.end = placed.address + placed.size;
            }
        }
    }

    /// Where the byte at `address` has gone. Any that is no code stays.
    pub fn map(&self, address: u64) -> u64 {
        let Some(index) = self.code.index_at(address) else {
            return address;
        };
        let (unit, placed) = (&self.code.units[index], &self.placed[index]);
        let offset = (address - unit.address) as u32;
        let Some(body) = &placed.body else {
            return placed.address + u64::from(offset);
        };
        if offset == 0 {
            return placed.address + u64::from(body.places[0].at);
        }
        let op = unit.ops.partition_point(|op| op.address() <= address) - 1;
        placed.address + u64::from(body.places[op].at + offset - unit.offset_of(&unit.ops[op]))
    }

    /// Where the code of `range` has gone, which is known only of a whole unit, or of unchanged code.
    pub fn map_range(&self, range: Range<u64>) -> Range<u64> {
        let start = self.map(range.start);
        let size = match self.code.index_at(range.start) {
            Some(index) if self.placed[index].body.is_some() => {
                let unit = &self.code.units[index];
                let is_all = range.start == unit.address && range.end >= unit.end();
                if is_all { self.placed[index].size } else { 0 }
            }
            _ => range.end - range.start,
        };
        start..start.saturating_add(size)
    }
}

/// By size and start.
fn holes(code: &Code) -> BTreeSet<(u64, u64)> {
    let runs = code
        .units
        .chunk_by(|one, other| one.fate.moves() == other.fate.moves());
    let free = runs.filter(|run| run[0].fate.moves());
    free.map(|run| (run[run.len() - 1].end() - run[0].address, run[0].address))
        .collect()
}

/// More than the usual is kept only where the padding shows that it was asked for.
fn alignment(code: &Code, index: usize) -> u64 {
    let unit = &code.units[index];
    let before = index.checked_sub(1).map(|before| &code.units[before]);
    let was_asked =
        before.is_some_and(|it| it.is_padding && it.bytes.len() as u64 >= USUAL_ALIGNMENT);
    let most = if was_asked { PAGE } else { USUAL_ALIGNMENT };
    let own = 1 << (unit.address | most).trailing_zeros();
    let is_whole = unit.fate != Fate::Rewritten;
    if is_whole { own.max(LINE) } else { own }
}
