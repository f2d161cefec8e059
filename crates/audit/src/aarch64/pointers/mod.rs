//! arm64's part in the proof of [`pointers`](crate::pointers). `step` gives the effect of one
//! instruction, and `arithmetic` the results of those that compute.

mod arithmetic;
mod step;

use crate::map::Region;
use crate::pointers::span::Span;
use crate::pointers::state::{self, Flags, Part};
use crate::pointers::value::{HALF_WORD, Trust, Value, WORD};
use crate::pointers::{Followed, Machine, Roles, Steps};
use hauberk_code::Code;
use hauberk_elf::Image;
use hauberk_isa::aarch64::{
    Condition, Instruction, LR, Operation, Operator, Register, SP, Term, Test, ZERO, v, x,
};

type State = state::State<Register>;

const SCRATCH: &[Register] = &[x(14), x(15), x(16), x(17), LR, v(30), v(31)];

/// How many bytes of its registers an instruction works on.
fn width(is_wide: bool) -> u8 {
    if is_wide { WORD } else { HALF_WORD }
}

fn low(register: Register, size: u8) -> Option<Part> {
    register.part().map(|it| it.at_most(size))
}

impl Followed for Register {
    type Each<T: Copy> = [T; Self::COUNT];

    const STACK_POINTER: Part = Part {
        number: SP.index() as u8,
        size: WORD,
    };
    const ROLES: Roles<Self> = Roles {
        value: x(12),
        slot: x(13),
        site: x(11),
        operand: x(15),
        salt: x(14),
        scratch: SCRATCH,
        scratch_of_recovery: &[LR, v(30), v(31)],
        window: [x(27), x(28)],
        results: [x(0), x(1)],
    };

    fn each<T: Copy>(same: T) -> Self::Each<T> {
        [same; Self::COUNT]
    }

    fn part(self) -> Option<Part> {
        let number = self.index() as u8;
        (self != ZERO).then_some(Part { number, size: WORD })
    }

    fn whole(self) -> Option<Part> {
        self.part()
    }

    fn unfollowed(self) -> Value {
        Value::new(Trust::ReadOnly).within(Span::of(0))
    }
}

impl Steps for Instruction {
    type Register = Register;
    type Decoder = ();

    const BRANCHES_THROUGH_MEMORY: bool = false;

    fn decoder() {}

    fn step(&self, machine: &mut Machine<Self>, state: &mut State) {
        machine.step(state, self.operation);
    }

    fn destination(&self, _: &mut Machine<Self>, state: &State) -> Value {
        match self.operation {
            Operation::CallTo(register) | Operation::JumpTo(register) => state.get(register),
            _ => Value::COMPUTED,
        }
    }

    fn suppose(&self, machine: &Machine<Self>, state: &mut State, is_taken: bool) {
        let equal = match self.operation {
            Operation::JumpIf(Test::Flags(condition), _) => {
                match if is_taken {
                    condition
                } else {
                    condition.opposite()
                } {
                    Condition::LowerOrSame => return state.suppose_lower(true),
                    Condition::Lower => return state.suppose_lower(false),
                    Condition::Equal => state.flags,
                    _ => return,
                }
            }
            Operation::JumpIf(
                Test::Zero {
                    register,
                    if_zero,
                    is_wide,
                },
                _,
            ) if if_zero == is_taken => {
                low(register, width(is_wide)).map_or(Flags::Unknown, |it| Flags::Compared(it, 0))
            }
            _ => return,
        };
        if let Some((whole, number)) = found_equal(state, equal) {
            state.vouch(whole, machine.tables.constant(number));
        }
    }

    fn as_claim(&self) -> Option<(u32, Register)> {
        match self.operation {
            Operation::Compute {
                how: Operator::Or,
                to: ZERO,
                left,
                right:
                    Term::Scaled {
                        register: ZERO,
                        shift,
                        ..
                    },
                is_wide: true,
                ..
            } => Some((shift.into(), left)),
            _ => None,
        }
    }

    /// Those against straight-line speculation. In a stripped file, nothing parts them.
    fn thunks(image: &Image, region: &Region) -> Vec<(u64, Part)> {
        if region.record().is_some() {
            return Vec::new();
        }
        let steps = Vec::from_iter(Self::read(image, region.code.clone()));
        let thunk = |steps: &[Self]| match (steps[0].operation, steps[1].operation) {
            (
                Operation::Copy {
                    to,
                    from,
                    is_wide: true,
                },
                Operation::JumpTo(through),
            ) if to == through && steps[2].operation == Operation::Barrier => {
                Some((steps[0].address, from.part()?))
            }
            _ => None,
        };
        steps.windows(3).filter_map(thunk).collect()
    }
}

/// The untrusted register that is a constant where the `flags` say "equal", and that constant. A compiler
/// then takes the one for the other, as in `data ? function : NULL`.
fn found_equal(state: &State, flags: Flags) -> Option<(Part, u64)> {
    let Flags::Compared(part, number) = flags else {
        return None;
    };
    let whole = Part { size: WORD, ..part };
    let value = state.value_in(whole);
    (value.require().is_err() && value.span.fits(part.size)).then_some((whole, number))
}
