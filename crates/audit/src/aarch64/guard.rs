//! Follows the values that are made from the guard word, which is a global here.

use super::check::BY_POINTER_ROUTINE;
use super::frame::tears_down;
use super::state::WORD;
use crate::canary::{self, Phase};
use crate::libc::GUARD_WORD;
use crate::map::CodeMap;
use hauberk_code::aarch64::address_in_slot;
use hauberk_code::{Code, Function};
use hauberk_elf::Image;
use hauberk_isa::aarch64::{FP, Instruction, Operation, Operator, Register, Registers, SP, Test};
use hauberk_isa::{Decoded, Flow, Link};
use object::{Object, ObjectSymbol};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// No jump lies further from the addition of its table's entry, in instructions.
const LONGEST_DISPATCH: usize = 32;
/// So many functions must agree on a guard word that has no symbol.
const WITNESSES: usize = 3;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Guards {
    /// The registers that hold a value that was made from the guard word.
    guards: Registers,
    /// Those that hold a product, from which a cookie is made.
    salted: Registers,
    /// Those that are zero if such a value was equal to another.
    differences: Registers,
    /// The zero flag tells how such a value compared.
    has_compared: bool,
}

impl canary::Guards<Instruction> for Guards {
    fn find_word(image: &Image, map: &CodeMap) -> Vec<u64> {
        let slots = image.slots_of(GUARD_WORD).into_iter();
        let mut word = Vec::from_iter(slots.filter_map(|slot| address_in_slot(image, slot)));
        let symbols = image.file().symbols().chain(image.file().dynamic_symbols());
        let named = symbols.filter(|it| {
            it.address() != 0
                && it.kind() != object::SymbolKind::Text
                && it.name() == Ok(GUARD_WORD)
        });
        word.extend(named.map(|it| it.address()));
        if word.is_empty() && image.imports().next().is_none() {
            word.extend(guess_word(image, map).or_else(|| word_by_records(image, map)));
        }
        word
    }

    #[inline]
    fn reads_word(step: &Instruction, word: &[u64]) -> bool {
        step.link() == Link::Memory
            && matches!(step.operation, Operation::Load { size: 8, .. })
            && word.contains(&step.target())
    }

    fn step(&mut self, phase: &mut Phase, step: &Instruction, word: &[u64]) {
        let has = |set: Registers, register: Register| set & register.bit() != 0;
        let before = *self;
        let kept = !step.operation.writes();
        (self.guards, self.salted, self.differences) = (
            self.guards & kept,
            self.salted & kept,
            self.differences & kept,
        );
        self.has_compared &= !step.operation.sets_flags();
        match step.operation {
            Operation::Load { to, .. } if Self::reads_word(step, word) => self.guards |= to.bit(),
            // Giving back a variable-length array has a check of its own, but the function goes on.
            Operation::Copy { to: SP, from, .. } if *phase == Phase::Checked && from != FP => {
                *phase = Phase::Set
            }
            Operation::Copy {
                to,
                from,
                is_wide: true,
            } if has(before.guards, from) => self.guards |= to.bit(),
            Operation::Multiply { to, .. } => self.salted |= to.bit(),
            Operation::Store { from, second, .. } => {
                let stored = self.guards & (from.bit() | second.map_or(0, Register::bit));
                if stored != 0 && *phase != Phase::Failing {
                    *phase = Phase::Set;
                }
            }
            Operation::Compute {
                how,
                to,
                left,
                right,
                is_wide: true,
                sets_flags,
            } => match (how, right.plain()) {
                (_, Some(right)) if has(before.guards, left) == has(before.guards, right) => {}
                (Operator::Xor, Some(right)) => {
                    self.guards |= to.bit();
                    if before.salted & (left.bit() | right.bit()) == 0 {
                        self.differences |= to.bit();
                    }
                }
                (Operator::Subtract, Some(_)) if sets_flags => self.has_compared = true,
                _ => {}
            },
            _ => {}
        }
    }

    fn at_block(self) -> Self {
        Self { salted: 0, ..self }
    }

    /// A function that calls nothing else may load the word only once.
    fn past_routine(self) -> Self {
        Self {
            guards: self.guards & !BY_POINTER_ROUTINE,
            ..Self::default()
        }
    }

    fn jumps_if_sound(self, branch: &Instruction) -> Option<bool> {
        match branch.operation {
            Operation::JumpIf(
                Test::Zero {
                    register,
                    if_zero,
                    is_wide: true,
                },
                _,
            ) => (self.differences & register.bit() != 0).then_some(if_zero),
            Operation::JumpIf(
                Test::Equal {
                    registers,
                    if_equal,
                },
                _,
            ) => {
                let [first, second] = registers.map(|it| self.guards & it.bit() != 0);
                (first != second).then_some(if_equal)
            }
            _ => branch.jumps_if_equal().filter(|_| self.has_compared),
        }
    }

    fn may_commit(branch: &Instruction) -> bool {
        matches!(
            branch.operation,
            Operation::JumpIf(Test::Zero { is_wide: true, .. }, _)
        )
    }

    fn tears_down(step: &Instruction) -> bool {
        tears_down(step)
    }

    fn table_of(body: &Function<Instruction>, index: usize) -> Option<&BTreeSet<u64>> {
        let Operation::JumpTo(target) = body.instructions[index].operation else {
            return None;
        };
        let before = body.instructions[..index]
            .iter()
            .rev()
            .take(LONGEST_DISPATCH);
        let sum = (before.take_while(|it| it.falls_through()))
            .find(|it| it.operation.writes() & target.bit() != 0)?;
        Some(&body.tables.get(&sum.named_address()?)?.1)
    }

    fn entered_at(body: &Function<Instruction>, address: u64) -> Option<usize> {
        body.instructions.index_of(address)
    }
}

/// Where no function is GCC's, as with a hardened C library: the word whose readers agree best with the
/// records that claim a canary. The proofs then show that it is used as one.
fn word_by_records(image: &Image, map: &CodeMap) -> Option<u64> {
    let mut votes = BTreeMap::<u64, i64>::new();
    for record in map.regions().iter().filter_map(|it| it.record()) {
        let loads = Instruction::read(image, record.code.clone())
            .filter(|it| matches!(it.operation, Operation::Load { size: 8, .. }));
        let words = loads.filter_map(|it| it.operand_target());
        for word in BTreeSet::from_iter(words.filter(|&at| !image.is_read_only(at, WORD as u64))) {
            *votes.entry(word).or_default() += if record.canary { 1 } else { -1 };
        }
    }
    let (word, count) = votes.into_iter().max_by_key(|&(_, count)| count)?;
    (count >= WITNESSES as i64).then_some(word)
}

/// In a static program without symbols. The C library's functions load the word, store it in their
/// frame, and at once wipe the register, which is how GCC sets a canary.
fn guess_word(image: &Image, map: &CodeMap) -> Option<u64> {
    let mut votes = FxHashMap::<u64, usize>::default();
    let mut words = map.regions().iter().filter_map(|region| {
        let steps = Vec::from_iter(
            Instruction::read(image, region.code.clone()).take_while(|it| it.flow() != Flow::Call),
        );
        steps.windows(3).find_map(
            |it| match [it[0].operation, it[1].operation, it[2].operation] {
                [
                    Operation::Load { to, size: 8, .. },
                    Operation::Store { from, .. },
                    Operation::Set {
                        to: wiped,
                        value: 0,
                    },
                ] if to == from && to == wiped => it[0].operand_target(),
                _ => None,
            },
        )
    });
    words.find(|&word| *votes.entry(word).and_modify(|it| *it += 1).or_insert(1) == WITNESSES)
}
