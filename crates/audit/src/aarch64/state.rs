//! What is known at one point of a function.
//!
//! The intruder writes any memory whenever the function calls or stores through a pointer, but never a
//! register. So a value is trusted while it stays in a register. The return address arrives in one. What
//! is loaded from its *slot* is trusted only while the path has clearance.

use super::value::{Place, Value};
use crate::returns::Clearance;
use crate::rules::Rule;
use hauberk_isa::aarch64::{LR, Register, Registers, SP, ZERO, each, x};

pub const WORD: i64 = size_of::<u64>() as i64;
/// The window.
pub const OLDER: Register = x(27);
pub const NEWEST: Register = x(28);

/// More stack cells than this are followed only if they matter to a check.
const MOST_CELLS: usize = 16;

/// What the zero flag means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Unknown,
    Is(bool),
    /// Set if the return slot is sound.
    Slot,
    /// Set if two copies of the return address agree, as they must.
    Copies,
    /// Set if a fill has accepted the frame and the window. It `binds` the frame pointer too.
    Filled {
        binds: bool,
    },
    /// Set if the window has room for an entry.
    Room,
    /// Set if the return slot is as the newest entry says. Otherwise a fill may still accept it.
    Entry,
    /// Set if x29 still points to this frame. Then callees have popped so many bytes.
    FrameInPlace(i64),
    /// Set if sp is here, as at the end of a loop of stack probes.
    StackAt(Place),
}

#[derive(Clone, Debug)]
pub struct State {
    /// Those beyond its end are unknown, as most vector registers are.
    registers: Vec<Value>,
    /// Those of them that hold the return address.
    holders: Registers,
    cells: Vec<(i64, Value)>,
    pub flag: Flag,
    /// Where the return address was first stored, and whether it may be loaded from there.
    pub slot: Option<i64>,
    pub clearance: Clearance,
    /// What the clearance is right after that store.
    pub fresh: Clearance,
    /// The record says that x29 is checked, and a callee may have changed that since it was.
    pub doubts_frame: bool,
    /// An entry or a tag vouches for the return slot.
    pub committed: bool,
    /// The path may have spilled and not kept its tag. A fill then takes the tag that it finds.
    pub may_lack_tag: bool,
    /// A callee may have moved sp by an amount that the code does not show. No intruder can choose that.
    pub may_have_popped: bool,
    /// The older register of the caller's window is known to be empty.
    pub has_room: bool,
    /// Where the prologue has stored the caller's older and newest entries.
    pub saved_window: [Option<i64>; 2],
    /// The path is on the failing side of a check.
    pub failing: bool,
}

impl State {
    pub fn new(fresh: Clearance) -> Self {
        let mut state = Self {
            registers: Vec::new(),
            holders: 0,
            cells: Vec::new(),
            flag: Flag::Unknown,
            slot: None,
            clearance: Clearance::Denied(Rule::UncheckedExit),
            fresh,
            doubts_frame: false,
            committed: false,
            may_lack_tag: false,
            may_have_popped: false,
            has_room: false,
            saved_window: [None; 2],
            failing: false,
        };
        state.set(SP, Value::Stack(Place::ENTRY));
        state.set(LR, Value::ReturnAddress);
        state.set(OLDER, Value::CallerOlder);
        state.set(NEWEST, Value::CallerNewest);
        state
    }

    pub fn get(&self, register: Register) -> Value {
        match register {
            ZERO => Value::Constant(0),
            _ => self.at(register.index()),
        }
    }

    fn at(&self, index: usize) -> Value {
        self.registers.get(index).map_or(Value::Unknown, |&it| it)
    }

    pub fn set(&mut self, register: Register, mut value: Value) {
        match register {
            ZERO => return,
            SP if !matches!(value, Value::Stack(_)) => value = Value::InFrame,
            _ => {}
        }
        self.holders &= !register.bit();
        if value == Value::ReturnAddress {
            self.holders |= register.bit();
        }
        match register.index() {
            index if index < self.registers.len() => self.registers[index] = value,
            index if value != Value::Unknown => {
                self.registers.resize(index, Value::Unknown);
                self.registers.push(value);
            }
            _ => {}
        }
    }

    pub fn forget(&mut self, registers: Registers) {
        each(registers).for_each(|register| self.set(register, Value::Unknown));
    }

    /// No register counts as holding the return address any more.
    pub fn forget_holders(&mut self) {
        self.forget(self.holders);
    }

    pub fn window(&self) -> (Value, Value) {
        (self.get(OLDER), self.get(NEWEST))
    }

    /// Whether the window is as the caller left it.
    pub fn has_callers_window(&self) -> bool {
        self.window() == (Value::CallerOlder, Value::CallerNewest)
    }

    /// What a cell other than the slot holds.
    pub fn load(&self, offset: i64) -> Value {
        let found = self.cells.iter().find(|(at, _)| *at == offset);
        found.map_or(Value::Unknown, |&(_, value)| value)
    }

    /// Stores `size` bytes on the stack, of which `value` is the first word.
    pub fn store(&mut self, offset: i64, size: i64, value: Value) {
        let overlaps =
            |cell: i64| cell < offset.saturating_add(size) && offset < cell.saturating_add(WORD);
        self.cells.retain(|&(at, _)| !overlaps(at));
        if self.slot.is_some_and(overlaps) {
            self.expose_slot();
        }
        match value {
            _ if size < WORD => {}
            Value::ReturnAddress if self.slot.is_none() => {
                (self.slot, self.clearance) = (Some(offset), self.fresh)
            }
            Value::CallerOlder => _ = self.saved_window[0].get_or_insert(offset),
            Value::CallerNewest => _ = self.saved_window[1].get_or_insert(offset),
            Value::Unknown | Value::Tag | Value::Older | Value::Newest | Value::Filled => {}
            _ if value == Value::ReturnAddress || self.cells.len() < MOST_CELLS => {
                self.cells.push((offset, value))
            }
            _ => {}
        }
    }

    /// The return slot is found to be sound, and so are copies of it.
    pub fn trust_slot(&mut self) {
        if self.doubts_frame {
            self.clearance = Clearance::Denied(Rule::FrameUnchecked);
            return;
        }
        self.replace(Value::SlotCopy, Value::ReturnAddress);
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
        self.expose_slot();
    }

    fn expose_slot(&mut self) {
        self.replace(Value::SlotCopy, Value::Unknown);
        self.replace(Value::DoubtfulCopy, Value::Unknown);
        if matches!(self.flag, Flag::Slot | Flag::Filled { .. } | Flag::Entry) {
            self.flag = Flag::Unknown;
        }
        self.end_quiet();
        if self.clearance == Clearance::Checked {
            self.clearance = Clearance::Denied(Rule::WriteAfterCheck);
        }
    }

    /// Paths are joined only if they are of one kind, so that a `lazy` function's committed paths
    /// stay apart from those that hold.
    pub fn is_of_kind(&self, other: &Self) -> bool {
        let kind = |it: &Self| (it.holders, it.slot, it.committed, it.failing);
        kind(self) == kind(other)
    }

    /// Keeps only what also holds in `other`, a path of the same kind. Tells whether that is less.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (index, mine) in self.registers.iter_mut().enumerate() {
            let joined = mine.join(other.at(index));
            changed |= std::mem::replace(mine, joined) != joined;
        }
        let rest = |it: &Self| {
            (
                it.cells.len(),
                it.flag,
                it.clearance,
                it.saved_window,
                [
                    it.has_room,
                    it.doubts_frame,
                    it.may_lack_tag,
                    it.may_have_popped,
                ],
            )
        };
        let before = rest(self);
        self.cells.retain(|cell| other.cells.contains(cell));
        if self.flag != other.flag {
            self.flag = Flag::Unknown;
        }
        self.clearance = self.clearance.max(other.clearance);
        if self.saved_window != other.saved_window {
            self.saved_window = [None; 2];
        }
        self.has_room &= other.has_room;
        self.doubts_frame |= other.doubts_frame;
        self.may_have_popped |= other.may_have_popped;
        self.may_lack_tag |= other.may_lack_tag;
        changed || before != rest(self)
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        let all = self.registers.iter().enumerate();
        let found = (all.filter(|it| *it.1 == old)).fold(0, |set, (index, _)| set | 1 << index);
        each(found).for_each(|register| self.set(register, new));
        for (_, value) in self.cells.iter_mut().filter(|it| it.1 == old) {
            *value = new;
        }
    }
}
