//! What is known at one point of a function.
//!
//! The intruder writes any memory whenever the function calls or stores through a pointer, but
//! never a register. So a value is trusted while it stays in a register, and in memory only until
//! the next such call or store.

use crate::rules::Rule;
use iced_x86::Register;

pub const WORD: i64 = size_of::<u64>() as i64;

/// Offsets on the stack count from the stack pointer at the entry.
pub const RETURN_SLOT: i64 = 0;

const GENERAL_REGISTERS: usize = 16;
const VECTOR_REGISTERS: usize = 32;
const REGISTERS: usize = GENERAL_REGISTERS + VECTOR_REGISTERS;

/// More stack cells than this are followed only if they matter to a check.
const MOST_CELLS: usize = 16;

/// The contents of a general register, of the low word of a vector register, or of a stack cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Unknown,
    /// The return address that the function was entered with.
    ReturnAddress,
    /// The caller's frame pointer.
    CallerFrame,
    /// Whatever the return slot holds now.
    SlotCopy,
    /// The tag of what the return slot holds now, and of the frame pointer saved at `frame`.
    Tag {
        frame: Option<i64>,
        genuine: bool,
    },
    /// An address on the stack.
    Stack(i64),
    /// An address in the frame, after `alloca` or alignment has hidden which.
    InFrame,
    Constant(u64),
    /// This address plus an unknown amount, as in `goto *(&&label + offset)`.
    Near(u64),
    /// An entry of the relative jump table at this address, if that is known.
    Distance(Option<u64>),
    /// A target of the jump table at this address, if that is known.
    Target(Option<u64>),
    /// `base` plus an entry of `table`, which holds differences of labels.
    Label {
        table: u64,
        base: u64,
    },
}

impl Value {
    /// Whether a check may rely on it. The rest only guide the analysis.
    fn is_trusted(self) -> bool {
        matches!(
            self,
            Self::ReturnAddress
                | Self::CallerFrame
                | Self::SlotCopy
                | Self::Tag { .. }
                | Self::Constant(0)
        )
    }

    fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Stack(_) | Self::InFrame, Self::Stack(_) | Self::InFrame) => Self::InFrame,
            (Self::Distance(_), Self::Distance(_)) => Self::Distance(None),
            (Self::Target(_), Self::Target(_)) => Self::Target(None),
            _ => Self::Unknown,
        }
    }
}

/// What the zero flag means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Unknown,
    Is(bool),
    /// Set if the return slot is sound.
    Slot,
    /// Set if the return slot is sound, and so is the frame pointer saved at this offset.
    SlotAndFrame(i64),
    /// Set if the frame pointer saved at this offset is sound.
    SavedFrame(i64),
    /// Set if rbp is the caller's.
    FrameRegister,
    /// Set if rbp still points to this frame.
    FrameInPlace,
    /// Set if rsp is at this offset, as at the end of a loop of stack probes.
    StackAt(i64),
}

/// Whether a path may leave the function now. Greater is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clearance {
    Checked,
    /// It has not stored or called since the entry.
    Quiet,
    Denied(Rule),
}

/// A callee may save rbp unchecked, and give back one that points to another frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FramePointer {
    Sound,
    Doubtful,
    /// A check went through it, and so holds only for a way out that does too.
    ReliedOn,
}

/// Where a tag was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagPlace {
    Stack(i64),
    /// At a distance from a register that points into an aligned frame.
    InFrame(Register, i64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    registers: [Value; REGISTERS],
    cells: Vec<(i64, Value)>,
    pub flag: Flag,
    pub clearance: Clearance,
    pub frame_pointer: FramePointer,
    /// A genuine tag was stored, with this `frame`.
    pub signed: Option<Option<i64>>,
    pub tag_place: Option<TagPlace>,
    /// The path is on the failing side of a check.
    pub failing: bool,
}

fn index(register: Register) -> Option<usize> {
    if register.is_gpr() {
        Some(register.full_register().number())
    } else {
        (register.is_vector_register()).then(|| GENERAL_REGISTERS + register.number())
    }
}

impl State {
    pub fn at_entry(clearance: Clearance) -> Self {
        let mut state = Self {
            registers: [Value::Unknown; REGISTERS],
            cells: vec![(RETURN_SLOT, Value::ReturnAddress)],
            flag: Flag::Unknown,
            clearance,
            frame_pointer: FramePointer::Sound,
            signed: None,
            tag_place: None,
            failing: false,
        };
        state.set(Register::RSP, Value::Stack(RETURN_SLOT));
        state.set(Register::RBP, Value::CallerFrame);
        state
    }

    /// The value of the whole register that `register` is a part of.
    pub fn get(&self, register: Register) -> Value {
        index(register).map_or(Value::Unknown, |index| self.registers[index])
    }

    pub fn set(&mut self, register: Register, mut value: Value) {
        let register = register.full_register();
        if register == Register::RSP && !matches!(value, Value::Stack(_)) {
            value = Value::InFrame;
        }
        if let (Register::RSP, Flag::StackAt(_))
        | (Register::RBP, Flag::FrameRegister | Flag::FrameInPlace) = (register, self.flag)
        {
            self.flag = Flag::Unknown;
        }
        if let Some(index) = index(register) {
            self.registers[index] = value;
        }
    }

    pub fn load(&self, offset: i64) -> Value {
        match self.cells.iter().find(|(at, _)| *at == offset) {
            Some(&(_, value)) => value,
            None if offset == RETURN_SLOT => Value::SlotCopy,
            None => Value::Unknown,
        }
    }

    /// Stores `size` bytes on the stack.
    pub fn store(&mut self, offset: i64, size: i64, value: Value) {
        let overlaps =
            |cell: i64| cell < offset.saturating_add(size) && offset < cell.saturating_add(WORD);
        self.cells.retain(|&(at, _)| !overlaps(at));
        let compared =
            matches!(self.flag, Flag::SlotAndFrame(at) | Flag::SavedFrame(at) if overlaps(at));
        if overlaps(RETURN_SLOT) || compared {
            self.forget_slot();
        }
        if size == WORD {
            self.learn(offset, value);
        }
    }

    /// Records what a cell is found to hold.
    pub fn learn(&mut self, offset: i64, value: Value) {
        self.cells.retain(|&(at, _)| at != offset);
        let essential = matches!(value, Value::ReturnAddress | Value::CallerFrame);
        let useless = matches!(value, Value::Unknown | Value::Tag { .. });
        if essential || !useless && self.cells.len() < MOST_CELLS {
            self.cells.push((offset, value));
        }
    }

    /// The return slot is found to be sound, and so are copies of it.
    pub fn trust_slot(&mut self) {
        self.learn(RETURN_SLOT, Value::ReturnAddress);
        self.replace(|value| match value {
            Value::SlotCopy => Value::ReturnAddress,
            Value::Tag { genuine: false, .. } => Value::Unknown,
            other => other,
        });
        self.clearance = Clearance::Checked;
    }

    /// Something was stored, but not where it could do harm.
    pub fn end_quiet(&mut self) {
        if self.clearance == Clearance::Quiet {
            self.clearance = Clearance::Denied(Rule::UncheckedExit);
        }
    }

    /// Any memory may have changed.
    pub fn expose_memory(&mut self) {
        self.cells.clear();
        self.forget_slot();
        self.end_quiet();
        if self.clearance == Clearance::Checked {
            self.clearance = Clearance::Denied(Rule::WriteAfterCheck);
        }
    }

    /// A call pushes, and so overwrites the red zone.
    pub fn forget_red_zone(&mut self) {
        if let Value::Stack(top) = self.get(Register::RSP) {
            self.cells.retain(|&(at, _)| at >= top);
        }
    }

    /// Forgets the registers that a callee does not restore, and all trust in those that it exposes.
    pub fn clobber(
        &mut self,
        exposes: impl Fn(Register) -> bool,
        restores: impl Fn(Register) -> bool,
    ) {
        let general = (0..GENERAL_REGISTERS).map(|number| Register::RAX + number as u32);
        let vector = (0..VECTOR_REGISTERS).map(|number| Register::ZMM0 + number as u32);
        for (register, value) in general.chain(vector).zip(&mut self.registers) {
            if !restores(register) || exposes(register) && value.is_trusted() {
                *value = Value::Unknown;
            }
        }
        self.flag = Flag::Unknown;
    }

    /// Paths are joined only if they are of one kind, so that a `lazy` function's signed paths stay
    /// apart from those that hold.
    pub fn is_of_kind(&self, other: &Self) -> bool {
        let holds = |value: &Value| matches!(value, Value::ReturnAddress);
        (self.signed, self.failing) == (other.signed, other.failing)
            && (self.registers.iter().map(holds)).eq(other.registers.iter().map(holds))
    }

    /// Keeps only what also holds in `other`, a path of the same kind. Tells whether that is less.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (mine, &theirs) in self.registers.iter_mut().zip(&other.registers) {
            let joined = mine.join(theirs);
            changed |= std::mem::replace(mine, joined) != joined;
        }
        let before = (self.cells.len(), self.flag, self.clearance);
        self.cells.retain(|cell| other.cells.contains(cell));
        if self.flag != other.flag {
            self.flag = Flag::Unknown;
        }
        self.clearance = self.clearance.max(other.clearance);
        if self.tag_place != other.tag_place {
            changed |= self.tag_place.take().is_some();
        }
        changed |= other.frame_pointer > self.frame_pointer;
        self.frame_pointer = self.frame_pointer.max(other.frame_pointer);
        changed || before != (self.cells.len(), self.flag, self.clearance)
    }

    fn forget_slot(&mut self) {
        self.replace(|value| match value {
            Value::SlotCopy | Value::Tag { .. } => Value::Unknown,
            other => other,
        });
        if matches!(
            self.flag,
            Flag::Slot | Flag::SlotAndFrame(_) | Flag::SavedFrame(_)
        ) {
            self.flag = Flag::Unknown;
        }
    }

    fn replace(&mut self, change: impl Fn(Value) -> Value) {
        let cells = self.cells.iter_mut().map(|(_, value)| value);
        for value in self.registers.iter_mut().chain(cells) {
            *value = change(*value);
        }
    }
}
