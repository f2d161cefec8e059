//! What is known at one point of a function. Nothing is ever known of writable memory.

use super::steps::Followed;
use super::value::{Trust, Value, WORD};

/// The low `size` bytes of a general register, or of a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Below 64.
    pub number: u8,
    pub size: u8,
}

impl Part {
    pub fn at_most(self, size: u8) -> Self {
        let size = self.size.min(size);
        Self { size, ..self }
    }
}

/// What the flags mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flags {
    Unknown,
    /// They compare this with a number.
    Compared(Part, u64),
}

#[derive(Clone)]
pub struct State<R: Followed> {
    values: R::Each<Value>,
    /// What each register is a copy of, which itself is no copy. A check of one holds for all.
    originals: R::Each<Option<Part>>,
    /// The registers that may be originals, as bits.
    copied: u64,
    pub flags: Flags,
}

impl<R: Followed> State<R> {
    pub fn new(each: Value) -> Self {
        Self {
            values: R::each(each),
            originals: R::each(None),
            copied: 0,
            flags: Flags::Unknown,
        }
    }

    /// Extended with zeros.
    pub fn get(&self, register: R) -> Value {
        (register.part()).map_or_else(|| register.unfollowed(), |part| self.value_in(part))
    }

    pub fn value_in(&self, part: Part) -> Value {
        match part == R::STACK_POINTER {
            true => Value::new(Trust::Frame),
            false => self.values.as_ref()[usize::from(part.number)].cut(part.size),
        }
    }

    /// Sets the whole register that `register` is a part of.
    pub fn set(&mut self, register: R, value: Value) {
        if let Some(Part { number, .. }) = register.whole() {
            self.part_with(number);
            *self.value_mut(number) = value;
        }
    }

    /// As [`set`](Self::set), where the low bytes of `value` are those of `source`.
    pub fn copy(&mut self, register: R, value: Value, source: Option<Part>) {
        let (Some(to), Some(from)) = (register.part(), source) else {
            return self.set(register, value);
        };
        let from = from.at_most(to.size);
        let before = self.flags;
        let heir = self.part_with(to.number);
        let from = match from.number == to.number {
            true => heir.map(|heir| heir.at_most(from.size)),
            false => Some(self.original(from)),
        };
        *self.value_mut(to.number) = value;
        self.originals.as_mut()[usize::from(to.number)] = from;
        self.copied |= from.map_or(0, |from| 1 << from.number);
        // An extension in place leaves what was compared.
        if let (Flags::Compared(part, limit), Some(source)) = (before, source) {
            if part.number == to.number && source.number == to.number {
                self.flags = Flags::Compared(part.at_most(source.size.min(to.size)), limit);
            }
        }
    }

    /// After some step that may leave anything in the `registers`.
    pub fn lose(&mut self, registers: &[R]) {
        for &register in registers {
            self.set(register, Value::COMPUTED);
        }
    }

    /// After a call, of which the callee may save any register in memory.
    pub fn expose(&mut self) {
        *self = Self::new(Value::EXPOSED);
    }

    /// Trusts the value in `part`, and all whole copies of it.
    pub fn vouch(&mut self, part: Part, vouched: Value) {
        for twin in self.twins(part).filter(|twin| twin.size == WORD) {
            *self.value_mut(twin.number) = vouched;
        }
    }

    /// Narrows it to the side of a branch on which what was compared is the lower, without a sign.
    pub fn suppose_lower(&mut self, or_same: bool) {
        let Flags::Compared(part, limit) = self.flags else {
            return;
        };
        let limit = limit.saturating_sub((!or_same).into());
        for twin in self.twins(part) {
            let value = self.value_mut(twin.number);
            *value = value.at_most(twin.size, limit);
        }
    }

    /// Keeps only what also holds in `other`. Tells whether that is less.
    pub fn join(&mut self, other: &Self, widens: bool) -> bool {
        let mut changed = false;
        for (mine, theirs) in self.values.as_mut().iter_mut().zip(other.values.as_ref()) {
            if mine != theirs {
                let joined = mine.join(*theirs, widens);
                changed |= std::mem::replace(mine, joined) != joined;
            }
        }
        for (mine, theirs) in self
            .originals
            .as_mut()
            .iter_mut()
            .zip(other.originals.as_ref())
        {
            changed |= mine.take_if(|mine| Some(*mine) != *theirs).is_some();
        }
        if self.flags != other.flags {
            changed |= std::mem::replace(&mut self.flags, Flags::Unknown) != Flags::Unknown;
        }
        changed
    }

    fn value_mut(&mut self, number: u8) -> &mut Value {
        &mut self.values.as_mut()[usize::from(number)]
    }

    fn original(&self, part: Part) -> Part {
        self.originals.as_ref()[usize::from(part.number)].map_or(part, |it| it.at_most(part.size))
    }

    /// All that is equal to `part`, or to its low bytes. That includes itself.
    fn twins(&self, part: Part) -> impl Iterator<Item = Part> + use<R> {
        let original = self.original(part);
        let originals = self.originals;
        let copies = (0..originals.as_ref().len() as u8).filter_map(move |number| {
            let of = originals.as_ref()[usize::from(number)];
            let size = of.filter(|of| of.number == original.number)?.size;
            Some(Part { number, size }.at_most(original.size))
        });
        [part, original].into_iter().chain(copies)
    }

    /// Before a register is overwritten, hands what is known of it to a copy, and returns that.
    fn part_with(&mut self, number: u8) -> Option<Part> {
        let mut heir = self.originals.as_mut()[usize::from(number)].take();
        if self.copied & 1 << number != 0 {
            self.copied &= !(1 << number);
            for (copy, original) in (0..).zip(self.originals.as_mut()) {
                let Some(Part { size, .. }) = original.take_if(|it| it.number == number) else {
                    continue;
                };
                *original = heir.map(|heir| heir.at_most(size));
                let heir = heir.get_or_insert(Part { number: copy, size });
                self.copied |= 1 << heir.number;
            }
        }
        if let Flags::Compared(part, _) = &mut self.flags {
            match heir {
                _ if part.number != number => {}
                Some(heir) => *part = heir.at_most(part.size),
                None => self.flags = Flags::Unknown,
            }
        }
        heir
    }
}
