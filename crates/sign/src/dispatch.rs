//! The start of a stub that serves several calls: a binary search for the number.

use crate::options::{arity, is_one_of};
use anyhow::{Result, ensure};
use hauberk_isa::{Jump, NUMBER_REGISTER, Step};
use hauberk_rewrite::{Assembler, Boundary, Label, Program, Resource, Site};
use hauberk_signature::calls::ARGUMENTS;

pub const NEVER_RETURN: &[&str] = &["exit", "exit_group", "rt_sigreturn"];

/// A site, and the numbers to sign it for, in rising order.
pub struct Job<'a, 'data> {
    pub program: &'a Program<'data>,
    pub site: &'a Site,
    pub numbers: Vec<u32>,
}

impl Job<'_, '_> {
    pub fn is_live(&self, resource: Resource, boundary: Boundary) -> bool {
        let reads = |later: &Site| match only_number(later) {
            Some(number) if is_one_of(number, NEVER_RETURN) => None,
            number => Some(number.and_then(arity).unwrap_or(ARGUMENTS)),
        };
        (self.program).is_live_after(self.site, resource, boundary, reads)
    }

    /// Gives a label for each number, to be bound at its code, in order. Any other number is passed
    /// to the kernel as it is, and goes on at `done`.
    pub fn dispatch(&self, asm: &mut Assembler, done: Label) -> Result<Vec<Label>> {
        let labels: Vec<Label> = self.numbers.iter().map(|_| asm.label()).collect();
        if only_number(self.site).is_some() {
            return Ok(labels);
        }
        ensure!(
            !self.is_live(Resource::Flags, Boundary::Dead),
            "its number varies, and the code after it reads flags that were set before it; \
             set them after the call"
        );
        let other = asm.label();
        search(asm, &self.numbers, &labels, other);
        asm.bind(other);
        asm.system_call();
        asm.jump(Jump::ALWAYS, done);
        Ok(labels)
    }
}

fn only_number(site: &Site) -> Option<u32> {
    let known = &site.numbers.known;
    (known.first().copied()).filter(|_| known.len() == 1 && !site.numbers.is_open)
}

fn search(asm: &mut Assembler, numbers: &[u32], labels: &[Label], other: Label) {
    let middle = numbers.len() / 2;
    let Some(&number) = numbers.get(middle) else {
        return asm.jump(Jump::ALWAYS, other);
    };
    asm.put(Step::CompareLowerHalf(NUMBER_REGISTER, number));
    asm.jump(Jump::IF_EQUAL, labels[middle]);
    if middle + 1 == numbers.len() {
        return search(asm, &numbers[..middle], &labels[..middle], other);
    }
    let above = asm.label();
    asm.jump(Jump::IF_ABOVE, above);
    search(asm, &numbers[..middle], &labels[..middle], other);
    asm.bind(above);
    search(asm, &numbers[middle + 1..], &labels[middle + 1..], other);
}
