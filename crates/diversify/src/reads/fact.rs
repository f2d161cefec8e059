//! Where an address is held, and how instructions pass it on.

use hauberk_isa::{Memory, Operand, Register, is_vector};

/// How many loads may lie between a register and the address.
const DEEPEST: usize = 3;
/// How far from the stack pointer, and how far behind any other pointer, each load may be.
const FRAME_SIZE: i64 = 1 << 20;
const RECORD_SIZE: i64 = 128;

/// An address of code, or of data that holds some.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    /// As the program took it.
    pub origin: u64,
    /// With the constants that it has added since.
    pub now: u64,
    /// Whether it has added nothing else.
    pub is_exact: bool,
    /// Whether it has been only in places that are known to hold nothing else. A field of a shared
    /// record may hold a string too, with the address of some function for a special value.
    pub is_sure: bool,
}

impl Value {
    pub fn has_moved(&self) -> bool {
        !self.is_exact || self.now != self.origin
    }

    pub fn unsure(mut self) -> Self {
        self.is_sure = false;
        self
    }

    pub fn at(address: u64) -> Self {
        Self {
            origin: address,
            now: address,
            is_exact: true,
            is_sure: true,
        }
    }
}

/// `value` is found by starting from `root`, and loading from each offset of `path` in turn. So a
/// local variable has the stack pointer as its root, and a path of one offset.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Fact {
    /// `None` stands for a constant of the instruction at hand.
    pub root: Option<Register>,
    /// Whether the root is the stack pointer, or serves as the frame pointer.
    is_on_stack: bool,
    pub path: [Option<i32>; DEEPEST],
    pub value: Value,
}

impl Fact {
    pub fn of(value: Value) -> Self {
        Self {
            value,
            ..Self::default()
        }
    }

    /// Its value, if the root itself holds that.
    pub fn direct(&self) -> Option<Value> {
        self.path[0].is_none().then_some(self.value)
    }

    /// The same, for an address that lies `by` bytes higher.
    pub fn shifted(mut self, by: u64) -> Self {
        self.value.origin = self.value.origin.wrapping_add(by);
        self.value.now = self.value.now.wrapping_add(by);
        self
    }

    /// After `by` is added to the root, and unless it `is_exact`, something unknown too.
    pub fn moved(mut self, by: i64, is_exact: bool) -> Option<Self> {
        match self.path[0] {
            // An array on the stack is followed into any of its elements.
            Some(first) if is_exact || self.is_on_stack => {
                self.path[0] = Some(i64::from(first).wrapping_sub(by).try_into().ok()?);
                self.value.is_sure &= is_exact;
            }
            Some(_) => return None,
            None => {
                self.value.now = self.value.now.wrapping_add_signed(by);
                self.value.is_exact &= is_exact;
            }
        }
        Some(self)
    }

    /// With another root, unless the first load would then be implausibly far from that.
    pub fn rooted(mut self, root: Register, is_stack: bool) -> Option<Self> {
        (self.root, self.is_on_stack) = (Some(root), is_stack);
        self.value.is_sure &= is_stack || is_vector(root) || self.path[0].is_none();
        let near = match self.is_on_stack {
            true => -FRAME_SIZE..FRAME_SIZE,
            false => 0..RECORD_SIZE,
        };
        (self.path[0].is_none_or(|first| near.contains(&first.into()))).then_some(self)
    }

    /// As seen from the address of `memory`, if that is computed from the root.
    pub fn located(self, memory: Memory) -> Option<Self> {
        let terms = [memory.base, memory.index];
        match self.root {
            None if memory.offset as u64 == self.value.now => self.moved(0, terms == [None; 2]),
            None => None,
            root if root == memory.base => self.moved(memory.offset, memory.index.is_none()),
            root if root == memory.index && !memory.is_scaled => self.moved(memory.offset, false),
            _ => None,
        }
    }

    /// As seen from the contents of `operand`, with the offset within those.
    pub fn within(mut self, operand: Operand) -> Option<(i64, Self)> {
        let memory = match operand {
            Operand::Register(register) if self.root == Some(register) => return Some((0, self)),
            Operand::Constant(it) if self.root.is_none() && it == self.value.now => {
                return Some((0, self));
            }
            Operand::Memory(memory) if memory.size >= size_of::<u32>() as i64 => memory,
            _ => return None,
        };
        self = self.located(memory)?;
        let offset = i64::from(self.path[0].take()?);
        self.path.rotate_left(1);
        match memory.index {
            Some(_) => (0..RECORD_SIZE).contains(&offset).then_some((0, self)),
            None => (0..memory.size).contains(&offset).then_some((offset, self)),
        }
    }

    /// After the root is stored at `offset` from `base`.
    pub fn stored(mut self, base: Register, offset: i64, is_stack: bool) -> Option<Self> {
        self.path.rotate_right(1);
        let lost = self.path[0].replace(offset.try_into().ok()?);
        self.rooted(base, is_stack).filter(|_| lost.is_none())
    }
}
