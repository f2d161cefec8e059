//! What depends on the processor. Each processor has a module, whose instructions are [`Decoded`]: that
//! is all that the code which reads any processor's files asks of them. The other names at the top of this
//! crate are for the tools that rewrite files, and stand for x86-64's.

pub mod aarch64;
pub mod calls;
mod effect;
mod instruction;
mod step;
pub mod x86_64;

pub use effect::{Action, Effect, Memory, Operand};
pub use instruction::{Access, Decoded, Flow, Link, Operands, Value};
pub use step::Step;
pub use x86_64::decoding::{Instruction, LONGEST_INSTRUCTION, decode, link_field};
pub use x86_64::effects::{effect, ignores};
pub use x86_64::encoding::{FILL, Jump, TRAP};
pub use x86_64::idioms::*;
pub use x86_64::registers::{
    ARGUMENT_REGISTERS, EQUALITY_FLAGS, FRAME_POINTER, NUMBER_REGISTER, PARAMETER_REGISTERS,
    PUSHED_BY_CALL, RED_ZONE, RESULT_REGISTER, Register, Registers, SCRATCH_REGISTER,
    SECOND_SCRATCH, SPARE_VECTOR, STACK_POINTER, STATUS_FLAGS, TABLE_ALIGNMENT, Uses, WAY_BACK,
    is_preserved, is_vector,
};
pub use x86_64::{dwarf, fillers};
