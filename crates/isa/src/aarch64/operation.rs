//! What an instruction does.
//!
//! Where `is_wide` is false, it works on the low 32 bits of its registers, and clears the rest of its
//! result. An alias is given as what it stands for: `cmp` is a subtraction into [`ZERO`](super::ZERO).

use super::{LR, Register, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// With every hint that changes no register.
    Nop,
    /// It only waits for other instructions. `-mharden-sls` puts one after each jump and return.
    Barrier,
    /// `bti`
    Landing {
        calls: bool,
        jumps: bool,
    },
    /// `paciasp` and its like, on x30. Some `land`: a call may arrive at them.
    Sign {
        lands: bool,
    },
    /// `autiasp` and its like, on x30.
    Authenticate,
    /// `xpaclri`
    Strip,
    /// `movz`, `movn`, a `mov` of a mask, or the clearing of a vector.
    Set {
        to: Register,
        value: u64,
    },
    /// `movk`
    Insert {
        to: Register,
        shift: u8,
        bits: u16,
        is_wide: bool,
    },
    /// `adrp`
    Page {
        to: Register,
        address: u64,
    },
    /// `adr`
    Locate {
        to: Register,
        address: u64,
    },
    /// Between general registers, the stack pointer and the low words of vectors.
    Copy {
        to: Register,
        from: Register,
        is_wide: bool,
    },
    Compute {
        how: Operator,
        to: Register,
        left: Register,
        right: Term,
        is_wide: bool,
        sets_flags: bool,
    },
    /// `madd` and `msub`
    Multiply {
        to: Register,
        factors: [Register; 2],
        addend: Register,
        subtracts: bool,
        is_wide: bool,
    },
    /// `ubfm` and `sbfm`, and so the shifts by a constant and the extensions.
    Field {
        to: Register,
        from: Register,
        rotation: u8,
        last_bit: u8,
        is_signed: bool,
        is_wide: bool,
    },
    /// `extr`, and so `ror` by a constant: a register's worth of the bits of two, from the `shift` on.
    Extract {
        to: Register,
        high: Register,
        low: Register,
        shift: u8,
        is_wide: bool,
    },
    /// `csel`. `csinv`, `csinc` and `csneg` invert or increment the `second`, or do both.
    Select {
        to: Register,
        first: Register,
        second: Register,
        condition: Condition,
        inverts: bool,
        increments: bool,
        is_wide: bool,
    },
    /// `ccmp` and `ccmn`. If the condition does not hold, the flags are `otherwise`: N, Z, C and V.
    CompareIf {
        condition: Condition,
        left: Register,
        right: Term,
        adds: bool,
        otherwise: u8,
        is_wide: bool,
    },
    /// `addvl` and `addpl`. It adds so many eighths of the size of a scalable vector.
    AddScalable {
        to: Register,
        from: Register,
        eighths: i16,
    },
    /// `size` bytes go into each register. A load that `is_signed` extends them to its width.
    Load {
        to: Register,
        second: Option<Register>,
        memory: Memory,
        size: u8,
        is_signed: bool,
        is_wide: bool,
    },
    Store {
        from: Register,
        second: Option<Register>,
        memory: Memory,
        size: u8,
    },
    Jump(u64),
    JumpIf(Test, u64),
    JumpTo(Register),
    Call(u64),
    CallTo(Register),
    Return {
        through: Register,
        authenticates: bool,
    },
    SystemCall,
    /// A debugger may let the program go on.
    Breakpoint,
    Trap,
    /// What linkers put between functions, and data that a mapping symbol marks.
    Filler,
    Invalid,
    /// All that is known of it is what it may change.
    Other {
        writes: Registers,
        stores: Option<Reach>,
        reads_memory: bool,
        sets_flags: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    /// These invert their right side first.
    AndNot,
    OrNot,
    XorNot,
}

/// The right side of a computation, or what is added to the base of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Constant(i64),
    /// So many low `bytes` of a register, extended and then shifted left.
    Scaled {
        register: Register,
        bytes: u8,
        is_signed: bool,
        shift: u8,
    },
    /// Shifted right, or rotated.
    Lowered {
        register: Register,
        shift: u8,
        how: Lowering,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lowering {
    Logical,
    Arithmetic,
    Rotation,
}

impl Term {
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Constant(_) => None,
            Self::Scaled { register, .. } | Self::Lowered { register, .. } => Some(register),
        }
    }

    /// Its register, if it is just that.
    pub fn plain(self) -> Option<Register> {
        match self {
            Self::Scaled {
                register,
                bytes: 8,
                shift: 0,
                ..
            } => Some(register),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// A literal has [`ZERO`](super::ZERO), and its address as the offset.
    pub base: Register,
    pub offset: Term,
    /// What is then added to the base. A pre-indexed access has that as its offset too.
    pub advance: i16,
}

/// Where an instruction may store that is not followed exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Within so many bytes from what the register holds.
    Bytes(Register, u8),
    /// A scalable vector or predicate, at a fixed multiple of its size from what the register holds.
    Scalable(Register),
    Anywhere,
}

/// In the order of their encodings, so each is next to its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    NotEqual,
    HigherOrSame,
    Lower,
    Negative,
    NotNegative,
    Overflow,
    NoOverflow,
    Higher,
    LowerOrSame,
    GreaterOrEqual,
    Less,
    Greater,
    LessOrEqual,
    Always,
}

impl Condition {
    pub(super) fn decode(number: u32) -> Self {
        use Condition::*;
        const ALL: [Condition; 14] = [
            Equal,
            NotEqual,
            HigherOrSame,
            Lower,
            Negative,
            NotNegative,
            Overflow,
            NoOverflow,
            Higher,
            LowerOrSame,
            GreaterOrEqual,
            Less,
            Greater,
            LessOrEqual,
        ];
        ALL.get(number as usize).copied().unwrap_or(Always)
    }

    /// [`Always`](Self::Always) has none, and stays.
    pub fn opposite(self) -> Self {
        Self::decode(self as u32 ^ 1)
    }
}

/// When a conditional branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Flags(Condition),
    /// `cbz` and `cbnz`
    Zero {
        register: Register,
        if_zero: bool,
        is_wide: bool,
    },
    /// `tbz` and `tbnz`
    Bit {
        register: Register,
        bit: u8,
        if_zero: bool,
    },
    /// `cbeq` and `cbne`, on two whole registers.
    Equal {
        registers: [Register; 2],
        if_equal: bool,
    },
    /// It compares in some other way by itself, as `cbgt` does.
    Other,
}

impl Operation {
    /// The registers that it changes. What a callee or the kernel does is left out.
    pub fn writes(&self) -> Registers {
        let advanced = |memory: Memory| {
            if memory.advance != 0 {
                memory.base.bit()
            } else {
                0
            }
        };
        match *self {
            Self::Set { to, .. }
            | Self::Insert { to, .. }
            | Self::Page { to, .. }
            | Self::Locate { to, .. }
            | Self::Copy { to, .. }
            | Self::Compute { to, .. }
            | Self::Multiply { to, .. }
            | Self::Field { to, .. }
            | Self::Extract { to, .. }
            | Self::Select { to, .. }
            | Self::AddScalable { to, .. } => to.bit(),
            Self::Load {
                to, second, memory, ..
            } => to.bit() | second.map_or(0, Register::bit) | advanced(memory),
            Self::Store { memory, .. } => advanced(memory),
            Self::Sign { .. }
            | Self::Authenticate
            | Self::Strip
            | Self::Call(_)
            | Self::CallTo(_) => LR.bit(),
            Self::Other { writes, .. } => writes,
            _ => 0,
        }
    }

    /// Whether it may change the flags. What a callee or the kernel does is left out.
    pub fn sets_flags(&self) -> bool {
        match *self {
            Self::Compute { sets_flags, .. } | Self::Other { sets_flags, .. } => sets_flags,
            Self::CompareIf { .. } => true,
            _ => false,
        }
    }

    /// By what constant it moves the stack pointer up, where it does not set it from elsewhere.
    pub fn stack_change(&self) -> i64 {
        use super::SP;
        match *self {
            Self::Load { memory, .. } | Self::Store { memory, .. } if memory.base == SP => {
                memory.advance.into()
            }
            _ => match self.displacement() {
                Some((SP, SP, distance)) => distance,
                _ => 0,
            },
        }
    }

    /// If it copies a whole register and adds a constant: to where, from where, and that constant.
    pub fn displacement(&self) -> Option<(Register, Register, i64)> {
        match *self {
            Self::Copy {
                to,
                from,
                is_wide: true,
            } => Some((to, from, 0)),
            Self::Compute {
                how,
                to,
                left,
                right: Term::Constant(number),
                is_wide: true,
                ..
            } => match how {
                Operator::Add => Some((to, left, number)),
                Operator::Subtract => Some((to, left, -number)),
                _ => None,
            },
            _ => None,
        }
    }
}
