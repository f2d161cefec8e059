//! What is known at one point of a function.
//!
//! The intruder writes any memory whenever the function calls or stores through a pointer, but
//! never a register. So a value is trusted while it stays in a register, and in memory only until
//! the next such call or store.

use crate::returns::Clearance;
use crate::rules::Rule;
use iced_x86::Register;

pub const WORD: i64 = size_of::<u64>() as i64;

/// Offsets on the stack count from the stack pointer at the entry.
pub const RETURN_SLOT: i64 = 0;

const GENERAL_REGISTERS: usize = 16;
const VECTOR_REGISTERS: usize = 32;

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
    /// The window that the function was entered with.
    CallerOlder,
    CallerNewest,
    /// The window once the function has pushed or spilled.
    Older,
    Newest,
    /// What a fill has loaded into the window, while its answer is untested.
    Filled,
    /// What a spill leaves in r11.
    Tag,
    /// The halves of an entry for the frame pointer that is saved at this offset, and the whole.
    PackedAddress,
    PackedFrame(i64),
    Entry(i64),
    /// What `Newest` says of the return address, of the distance to the caller's frame, and so of
    /// the saved frame pointer.
    EntryAddress,
    EntryDistance,
    EntryFrame,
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
        match self {
            Self::Constant(number) => number == 0,
            Self::Unknown | Self::Stack(_) | Self::InFrame | Self::Near(_) => false,
            Self::Distance(_) | Self::Target(_) | Self::Label { .. } => false,
            _ => true,
        }
    }

    /// A callee keeps these safe, as long as they are in the window's registers.
    fn is_window(self) -> bool {
        matches!(
            self,
            Self::CallerOlder | Self::CallerNewest | Self::Older | Self::Newest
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
    /// Set if a fill has accepted the frame and the window.
    Filled,
    /// Set if the window has room for an entry.
    Room,
    /// Set if the return slot is as the newest entry says. Otherwise a fill may still accept it.
    EntryAddress,
    /// The same for the saved frame pointer.
    EntryFrame,
    /// Set if the frame pointer saved at this offset is sound.
    SavedFrame(i64),
    /// Set if rbp is the caller's.
    FrameRegister,
    /// Set if rbp still points to this frame.
    FrameInPlace,
    /// Set if rsp is at this offset, as at the end of a loop of stack probes.
    StackAt(i64),
}

/// A callee may save rbp unchecked, and give back one that points to another frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FramePointer {
    Sound,
    Doubtful,
    /// A check went through it, and so holds only for a way out that does too.
    ReliedOn,
}

#[derive(Clone, Debug)]
pub struct State {
    /// Those beyond its end are unknown, as most vector registers are.
    registers: Vec<Value>,
    cells: Vec<(i64, Value)>,
    pub flag: Flag,
    pub clearance: Clearance,
    pub frame_pointer: FramePointer,
    /// An entry or a tag vouches for the return slot, and for a frame pointer saved at this offset.
    pub committed: Option<Option<i64>>,
    /// The older register of the caller's window is known to be empty.
    pub has_room: bool,
    /// Where the prologue has stored the caller's window.
    pub area: Option<i64>,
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
            registers: vec![Value::Unknown; GENERAL_REGISTERS],
            cells: vec![(RETURN_SLOT, Value::ReturnAddress)],
            flag: Flag::Unknown,
            clearance,
            frame_pointer: FramePointer::Sound,
            committed: None,
            has_room: false,
            area: None,
            failing: false,
        };
        state.set(Register::RSP, Value::Stack(RETURN_SLOT));
        state.set(Register::RBP, Value::CallerFrame);
        state.set(Register::R14, Value::CallerOlder);
        state.set(Register::R15, Value::CallerNewest);
        state
    }

    /// The value of the whole register that `register` is a part of.
    pub fn get(&self, register: Register) -> Value {
        index(register).map_or(Value::Unknown, |index| self.at(index))
    }

    fn at(&self, index: usize) -> Value {
        self.registers.get(index).map_or(Value::Unknown, |&it| it)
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
        match index(register) {
            Some(index) if index < self.registers.len() => self.registers[index] = value,
            Some(index) if value != Value::Unknown => {
                self.registers.resize(index, Value::Unknown);
                self.registers.push(value);
            }
            _ => {}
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
        let compared = match self.flag {
            Flag::SavedFrame(at) => overlaps(at),
            Flag::Filled | Flag::EntryFrame => self.committed.flatten().is_some_and(overlaps),
            _ => false,
        };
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
        let useless = matches!(value, Value::Unknown | Value::Tag) || value.is_window();
        if essential || !useless && self.cells.len() < MOST_CELLS {
            self.cells.push((offset, value));
        }
    }

    /// The return slot is found to be sound, and so are copies of it.
    pub fn trust_slot(&mut self) {
        self.learn(RETURN_SLOT, Value::ReturnAddress);
        self.replace(|value| match value {
            Value::SlotCopy => Value::ReturnAddress,
            other => other,
        });
        self.clearance = Clearance::Checked;
    }

    /// No register counts as holding the return address any more.
    pub fn forget_holders(&mut self) {
        for value in &mut self.registers {
            if *value == Value::ReturnAddress {
                *value = Value::Unknown;
            }
        }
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
            let is_safe = matches!(register, Register::R14 | Register::R15) && value.is_window();
            if !restores(register) || exposes(register) && value.is_trusted() && !is_safe {
                *value = Value::Unknown;
            }
        }
        self.flag = Flag::Unknown;
    }

    /// Paths are joined only if they are of one kind, so that a `lazy` function's committed paths
    /// stay apart from those that hold.
    pub fn is_of_kind(&self, other: &Self) -> bool {
        let holds = |state: &Self, index| matches!(state.at(index), Value::ReturnAddress);
        let count = self.registers.len().max(other.registers.len());
        (self.committed, self.failing) == (other.committed, other.failing)
            && (0..count).all(|index| holds(self, index) == holds(other, index))
    }

    /// Keeps only what also holds in `other`, a path of the same kind. Tells whether that is less.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (index, mine) in self.registers.iter_mut().enumerate() {
            let joined = mine.join(other.at(index));
            changed |= std::mem::replace(mine, joined) != joined;
        }
        let before = (self.cells.len(), self.flag, self.clearance);
        self.cells.retain(|cell| other.cells.contains(cell));
        if self.flag != other.flag {
            self.flag = Flag::Unknown;
        }
        self.clearance = self.clearance.max(other.clearance);
        if self.area != other.area {
            changed |= self.area.take().is_some();
        }
        changed |= self.has_room && !other.has_room;
        self.has_room &= other.has_room;
        changed |= other.frame_pointer > self.frame_pointer;
        self.frame_pointer = self.frame_pointer.max(other.frame_pointer);
        changed || before != (self.cells.len(), self.flag, self.clearance)
    }

    fn forget_slot(&mut self) {
        self.replace(|value| match value {
            Value::SlotCopy => Value::Unknown,
            other => other,
        });
        if matches!(
            self.flag,
            Flag::Slot | Flag::SavedFrame(_) | Flag::Filled | Flag::EntryAddress | Flag::EntryFrame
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
