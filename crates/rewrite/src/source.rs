//! Where an instruction gets a value, and what it does to that. The processor's `Transfer` tells.

use crate::flow::Constant;
use hauberk_isa::Register;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Register),
    /// The memory at a distance from a register.
    Slot(Register, i64),
}

/// What a copy does to the upper half.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Upper {
    #[default]
    Kept,
    Zeroed,
    Signed,
}

/// What some instructions do to a value as they pass it on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Change {
    pub upper: Upper,
    pub low_byte: Option<u8>,
}

impl Change {
    pub fn then(self, later: Change) -> Change {
        Change {
            upper: match later.upper {
                Upper::Kept => self.upper,
                upper => upper,
            },
            low_byte: later.low_byte.or(self.low_byte),
        }
    }

    pub fn apply(self, constant: Constant) -> Option<Constant> {
        let Constant::Number(mut number) = constant else {
            return (self == Change::default()).then_some(constant);
        };
        if let Some(byte) = self.low_byte {
            number = number & !u64::from(u8::MAX) | u64::from(byte);
        }
        Some(Constant::Number(match self.upper {
            Upper::Kept => number,
            Upper::Zeroed => (number as u32).into(),
            Upper::Signed => i64::from(number as i32) as u64,
        }))
    }
}

/// Where an instruction gets what it leaves in a place.
pub enum Source {
    Constant(Constant),
    Place(Place),
    /// A conditional move.
    Either(Place, Place),
    Unknown,
}
