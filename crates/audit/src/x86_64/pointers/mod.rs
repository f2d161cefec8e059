//! x86-64's part in the proof of [`pointers`](crate::pointers). `step` gives the effect of one instruction.

mod step;

use crate::map::Region;
use crate::pointers::state::{self, Part};
use crate::pointers::value::{Value, WORD};
use crate::pointers::{Followed, Machine, Roles, Steps};
use hauberk_code::decode;
use hauberk_elf::Image;
use hauberk_isa::Decoded;
use iced_x86::Mnemonic::{Call, Jmp, Lfence, Mov, Pause, Ret};
use iced_x86::Register::{R8, R9, R10, R11, R14, R15, RAX, RDX, RSP, XMM15};
use iced_x86::{Code, ConditionCode, Instruction, InstructionInfoFactory, Register};

type State = state::State<Register>;

const GENERAL_REGISTERS: usize = 16;
const REGISTERS: usize = GENERAL_REGISTERS + 32;
/// No thunk is longer, in bytes.
const LONGEST_THUNK: u64 = 32;
/// With the register's name after it, a thunk that the program brings itself.
const EXTERNAL_THUNK: &[u8] = b"__x86_indirect_thunk_";

impl Followed for Register {
    type Each<T: Copy> = [T; REGISTERS];

    const STACK_POINTER: Part = Part {
        number: RSP as u8 - RAX as u8,
        size: WORD,
    };
    const ROLES: Roles<Self> = Roles {
        value: RAX,
        slot: R8,
        site: R9,
        operand: R11,
        salt: R10,
        scratch: &[R10, R11, XMM15],
        scratch_of_recovery: &[],
        window: [R14, R15],
        results: [RAX, RDX],
    };

    fn each<T: Copy>(same: T) -> Self::Each<T> {
        [same; REGISTERS]
    }

    fn part(self) -> Option<Part> {
        let is_high_byte = (Self::AH..=Self::BH).contains(&self);
        let (number, size) = match self.is_gpr() {
            true if !is_high_byte => (self.full_register().number(), self.size() as u8),
            false if self.is_vector_register() => (GENERAL_REGISTERS + self.number(), WORD),
            _ => return None,
        };
        let number = number as u8;
        Some(Part { number, size })
    }

    fn whole(self) -> Option<Part> {
        self.full_register().part()
    }

    fn unfollowed(self) -> Value {
        Value::COMPUTED.cut(self.size().clamp(1, WORD.into()) as u8)
    }
}

impl Steps for Instruction {
    type Register = Register;
    type Decoder = InstructionInfoFactory;

    const BRANCHES_THROUGH_MEMORY: bool = true;

    fn decoder() -> Self::Decoder {
        InstructionInfoFactory::new()
    }

    fn step(&self, machine: &mut Machine<Self>, state: &mut State) {
        machine.step(state, self);
    }

    fn destination(&self, machine: &mut Machine<Self>, state: &State) -> Value {
        machine.operand(state, self, 0)
    }

    fn suppose(&self, _: &Machine<Self>, state: &mut State, is_taken: bool) {
        use ConditionCode::{a, ae, b, be};
        match (self.condition_code(), is_taken) {
            (be, true) | (a, false) => state.suppose_lower(true),
            (b, true) | (ae, false) => state.suppose_lower(false),
            _ => {}
        }
    }

    fn as_claim(&self) -> Option<(u32, Register)> {
        let register = self.memory_base();
        (self.code() == Code::Nop_rm64
            && register.is_gpr64()
            && self.memory_index() == Register::None)
            .then(|| (self.memory_displacement32(), register))
    }

    fn thunks(image: &Image, Region { code, .. }: &Region) -> Vec<(u64, Part)> {
        if code.end - code.start > LONGEST_THUNK {
            return Vec::new();
        }
        let steps = decode(image, code).filter(|it| !it.is_idle() && !it.is_padding());
        Vec::from_iter(thunk(&Vec::from_iter(steps)).map(|register| (code.start, register)))
    }

    fn imported_thunk(name: &[u8]) -> Option<Part> {
        let name = name.strip_prefix(EXTERNAL_THUNK)?;
        let is_named = |it: &Register| name.eq_ignore_ascii_case(format!("{it:?}").as_bytes());
        Register::values().find(is_named)?.part()
    }
}

/// The register through which a retpoline, or a thunk against load value injection, jumps.
fn thunk(steps: &[Instruction]) -> Option<Part> {
    let register = match Vec::from_iter(steps.iter().map(Instruction::mnemonic))[..] {
        [Call, Pause, Lfence, Jmp, Mov, Ret] => steps[4].op1_register(),
        [Lfence, Jmp] => steps[1].op0_register(),
        _ => return None,
    };
    register.part().filter(|_| register.is_gpr64())
}
