//! Classic BPF for seccomp, as structured code: the jumps are worked out here.

use libc::{
    BPF_ABS, BPF_ADD, BPF_ALU, BPF_AND, BPF_IMM, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET,
    BPF_K, BPF_LD, BPF_LDX, BPF_LSH, BPF_MEM, BPF_MISC, BPF_OR, BPF_RET, BPF_RSH, BPF_ST, BPF_TAX,
    BPF_TXA, BPF_W, BPF_X, BPF_XOR, seccomp_data, sock_filter,
};
use std::mem::offset_of;

/// A word of what the kernel tells a filter about a call.
#[derive(Clone, Copy)]
pub enum Field {
    Number,
    Architecture,
    AddressLow,
    AddressHigh,
    ArgumentLow(usize),
    ArgumentHigh(usize),
}

/// One of the sixteen words of scratch memory.
#[derive(Clone, Copy)]
pub struct Slot(pub u32);

#[derive(Clone, Copy)]
pub enum Operation {
    Add = BPF_ADD as isize,
    And = BPF_AND as isize,
    Or = BPF_OR as isize,
    Xor = BPF_XOR as isize,
    ShiftLeft = BPF_LSH as isize,
    ShiftRight = BPF_RSH as isize,
}

/// A question about the accumulator.
#[derive(Clone, Copy)]
pub enum Test {
    Is(u32),
    IsNot(u32),
    AtLeast(u32),
    Below(u32),
    HasAny(u32),
    HasNone(u32),
}

/// Instructions for a machine with an accumulator and one more register, X.
#[derive(Clone, Default)]
pub struct Code(pub Vec<sock_filter>);

pub fn code() -> Code {
    Code::default()
}

impl Code {
    fn push(mut self, opcode: u32, k: u32) -> Code {
        let (code, jt, jf) = (opcode as u16, 0, 0);
        self.0.push(sock_filter { code, jt, jf, k });
        self
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn then(mut self, next: Code) -> Code {
        self.0.extend(next.0);
        self
    }

    pub fn each<T>(self, items: impl IntoIterator<Item = T>, step: impl Fn(T) -> Code) -> Code {
        items.into_iter().map(step).fold(self, Code::then)
    }

    pub fn read(self, field: Field) -> Code {
        const HALF: usize = size_of::<u32>();
        let argument = |index| offset_of!(seccomp_data, args) + index * size_of::<u64>();
        let offset = match field {
            Field::Number => offset_of!(seccomp_data, nr),
            Field::Architecture => offset_of!(seccomp_data, arch),
            Field::AddressLow => offset_of!(seccomp_data, instruction_pointer),
            Field::AddressHigh => offset_of!(seccomp_data, instruction_pointer) + HALF,
            Field::ArgumentLow(index) => argument(index),
            Field::ArgumentHigh(index) => argument(index) + HALF,
        };
        self.push(BPF_LD | BPF_W | BPF_ABS, offset as u32)
    }

    pub fn constant(self, value: u32) -> Code {
        self.push(BPF_LD | BPF_IMM, value)
    }

    pub fn load(self, slot: Slot) -> Code {
        self.push(BPF_LD | BPF_MEM, slot.0)
    }

    pub fn store(self, slot: Slot) -> Code {
        self.push(BPF_ST, slot.0)
    }

    pub fn copy_to_x(self) -> Code {
        self.push(BPF_MISC | BPF_TAX, 0)
    }

    pub fn copy_from_x(self) -> Code {
        self.push(BPF_MISC | BPF_TXA, 0)
    }

    pub fn apply(self, operation: Operation, value: u32) -> Code {
        self.push(BPF_ALU | operation as u32 | BPF_K, value)
    }

    pub fn apply_x(self, operation: Operation) -> Code {
        self.push(BPF_ALU | operation as u32 | BPF_X, 0)
    }

    /// Leaves the slot's value in X.
    pub fn apply_slot(self, operation: Operation, slot: Slot) -> Code {
        self.push(BPF_LDX | BPF_MEM, slot.0).apply_x(operation)
    }

    pub fn answer(self, action: u32) -> Code {
        self.push(BPF_RET | BPF_K, action)
    }

    fn skip(self, count: usize) -> Code {
        self.push(BPF_JMP | BPF_JA, count as u32)
    }

    fn branch(mut self, test: Test, if_so: u8, if_not: u8) -> Code {
        let (comparison, k, (jt, jf)) = match test {
            Test::Is(k) => (BPF_JEQ, k, (if_so, if_not)),
            Test::IsNot(k) => (BPF_JEQ, k, (if_not, if_so)),
            Test::AtLeast(k) => (BPF_JGE, k, (if_so, if_not)),
            Test::Below(k) => (BPF_JGE, k, (if_not, if_so)),
            Test::HasAny(k) => (BPF_JSET, k, (if_so, if_not)),
            Test::HasNone(k) => (BPF_JSET, k, (if_not, if_so)),
        };
        let code = (BPF_JMP | comparison | BPF_K) as u16;
        self.0.push(sock_filter { code, jt, jf, k });
        self
    }

    pub fn when(self, test: Test, body: Code) -> Code {
        match u8::try_from(body.size()) {
            Ok(size) => self.branch(test, 0, size),
            // A conditional jump does not reach that far.
            Err(_) => self.branch(test, 1, 0).skip(body.size()),
        }
        .then(body)
    }

    /// Runs the case for the accumulator's value, if there is one. Early cases are the quickest.
    ///
    /// A filter runs with cold branch predictors, where a jump that is taken costs far more than
    /// one that is not. So this is no search tree, but a row of comparisons that takes one jump.
    pub fn switch(mut self, cases: &[(u32, Code)]) -> Code {
        let count = cases.len();
        // From the last body back: each goes on after all of them.
        let (mut bodies, mut distances) = (code(), Vec::new());
        for (_, body) in cases.iter().rev() {
            bodies = body.clone().skip(bodies.size()).then(bodies);
            distances.push(bodies.size());
        }
        let starts = Vec::from_iter(distances.iter().rev().map(|left| bodies.size() - left));
        // A conditional jump does not reach far, so distant bodies get a relay.
        let near = starts.partition_point(|start| 2 * count + start <= u8::MAX.into());
        let relays = count - near;
        for (index, (value, _)) in cases.iter().enumerate() {
            let past_row = if index < near {
                relays + starts[index]
            } else {
                index - near
            };
            let distance = u8::try_from(count - index + past_row).expect("at most MOST_CASES");
            self = self.branch(Test::Is(*value), distance, 0);
        }
        let relay = |index: usize| code().skip(count - index - 1 + starts[index]);
        (self.skip(relays + bodies.size()))
            .each(near..count, relay)
            .then(bodies)
    }
}

/// Limits of [`Code::switch`]: how many cases it takes, and the most that it adds to each.
pub const MOST_CASES: usize = u8::MAX as usize;
pub const CASE_SIZE: usize = 3;
