//! Proves `pointers` for one function.

use crate::map::CodeMap;
use crate::processor::{self, Uses};
use crate::rules::{Fault, Rule};
use crate::surroundings::Surroundings;
use hauberk_code::{Callee, Function};
use hauberk_elf::{Image, Record, RuntimeNote};
use hauberk_isa::aarch64::Instruction;
use std::ops::Range;

pub struct Routines;

impl processor::Routines<Instruction> for Routines {
    fn find(_: &Image, _: &CodeMap, _: Option<&RuntimeNote>) -> Self {
        Self
    }

    fn note(&self, _: &Image, _: &Range<u64>, _: &Instruction, uses: &mut Uses) {
        uses.needs_proof = true;
    }

    fn prove(
        &self,
        _: &Surroundings,
        body: &Function<Instruction>,
        _: &Record,
        _: &dyn Fn(u64) -> bool,
        _: &dyn Fn(Callee) -> bool,
    ) -> Result<bool, Fault> {
        Err(Rule::TooComplex.at(body.entry))
    }
}
