//! What a register or a word of the stack is known to hold.

/// An address on the stack, counted from the stack pointer at the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub offset: i64,
    /// What is added to that, in eighths of a scalable vector.
    pub eighths: i16,
    pub doubt: Doubt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    None,
    /// A callee may have saved it in memory, and given back another address.
    Saved,
    /// It may lie lower, by a shift of `jitter`.
    Shifted,
}

impl Place {
    pub const ENTRY: Self = Self {
        offset: 0,
        eighths: 0,
        doubt: Doubt::None,
    };

    pub fn with(self, doubt: Doubt) -> Self {
        Self { doubt, ..self }
    }

    /// Its offset, if nobody has interfered.
    pub fn fixed(self) -> Option<i64> {
        (self.eighths == 0 && self.doubt != Doubt::Shifted).then_some(self.offset)
    }

    /// Whether the two are equal, but for their doubts.
    pub fn is_like(self, other: Self) -> bool {
        self.with(other.doubt) == other
    }
}

/// The contents of a general register, of the low word of a vector register, or of a stack cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Unknown,
    /// The return address that the function was entered with, whether the processor has signed it or not.
    ReturnAddress,
    /// Whatever the return slot holds now.
    SlotCopy,
    /// The same, if the [saved](Doubt::Saved) address that it was loaded through is sound.
    DoubtfulCopy,
    /// The window that the function was entered with.
    CallerOlder,
    CallerNewest,
    /// The window once the function has pushed or spilled.
    Older,
    Newest,
    /// What a fill has loaded into the window, while its answer is untested.
    Filled,
    /// What a spill leaves in x15, and what a draw of a shift does.
    Tag,
    Shift,
    Stack(Place),
    /// An address in the frame, after `alloca` or alignment has hidden which.
    InFrame,
    /// An address that the code spells out.
    Global,
    Constant(u64),
    /// A target of the jump table at this address, if that is known.
    Case(Option<u64>),
}

impl Value {
    /// What it is worth once a callee has saved it in memory, and loaded it again.
    pub fn exposed(self) -> Self {
        match self {
            Self::Stack(place) if place.doubt == Doubt::Shifted => Self::InFrame,
            Self::Stack(place) => Self::Stack(place.with(Doubt::Saved)),
            Self::InFrame | Self::Case(_) | Self::Constant(1..) => self,
            _ => Self::Unknown,
        }
    }

    /// A callee keeps these safe, as long as they are in the window's registers.
    pub fn is_window(self) -> bool {
        matches!(
            self,
            Self::CallerOlder | Self::CallerNewest | Self::Older | Self::Newest
        )
    }

    /// The offset that it has if it is an address on the stack, and nobody has interfered.
    pub fn fixed(self) -> Option<i64> {
        match self {
            Self::Stack(place) => place.fixed(),
            _ => None,
        }
    }

    pub fn displaced(self, distance: i64) -> Self {
        match self {
            _ if distance == 0 => self,
            Self::Stack(place) => Self::Stack(Place {
                offset: place.offset.wrapping_add(distance),
                ..place
            }),
            Self::Constant(number) => Self::Constant(number.wrapping_add_signed(distance)),
            Self::InFrame | Self::Global => self,
            _ => Self::Unknown,
        }
    }

    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Stack(first), Self::Stack(second))
                if first.is_like(second) && first.doubt == Doubt::None =>
            {
                other
            }
            (Self::Stack(first), Self::Stack(second))
                if first.is_like(second) && second.doubt == Doubt::None =>
            {
                self
            }
            (Self::Stack(_) | Self::InFrame, Self::Stack(_) | Self::InFrame) => Self::InFrame,
            (Self::SlotCopy | Self::DoubtfulCopy, Self::SlotCopy | Self::DoubtfulCopy) => {
                Self::DoubtfulCopy
            }
            (Self::Case(_), Self::Case(_)) => Self::Case(None),
            _ => Self::Unknown,
        }
    }
}
