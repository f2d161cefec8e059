//! Why a function is not verified. `docs/audit.md` has the catalogue, with remedies.

use serde::{Serialize, Serializer};

/// Where paths with different findings meet, the later one is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    UncheckedExit,
    WriteAfterCheck,
    LostHolder,
    NeverSigned,
    SignedUnchecked,
    WrongSlot,
    FrameUnchecked,
    UnreportedFailure,
    DoesWrite,
    DoesReturn,
    UncheckedUnwinding,
    WrongShape,
    CallMayReturn,
    UnknownJump,
    StackLost,
    Undecodable,
    TooComplex,
}

impl Finding {
    pub fn id(self) -> &'static str {
        self.describe().0
    }

    pub fn cause(self) -> &'static str {
        self.describe().1
    }

    /// The audit has found no fault, but no proof either.
    pub fn is_undecided(self) -> bool {
        self >= Self::CallMayReturn
    }

    pub(crate) fn at(self, address: u64) -> Fault {
        Fault {
            finding: self,
            address,
        }
    }

    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::UncheckedExit => ("unchecked-exit", "a way out passes no check"),
            Self::WriteAfterCheck => (
                "write-after-check",
                "a call or store lies between the check and the way out",
            ),
            Self::LostHolder => (
                "lost-holder",
                "the register that is compared no longer holds the return address",
            ),
            Self::NeverSigned => (
                "never-signed",
                "a tag is checked on a path that stored none",
            ),
            Self::SignedUnchecked => (
                "signed-unchecked",
                "the return address is signed when it may already be corrupt",
            ),
            Self::WrongSlot => (
                "wrong-slot",
                "the slot that is checked is not the one that is returned through",
            ),
            Self::FrameUnchecked => (
                "frame-unchecked",
                "the caller's frame pointer is not checked",
            ),
            Self::UnreportedFailure => (
                "unreported-failure",
                "the failing side of a check does not reach the runtime's report",
            ),
            Self::DoesWrite => (
                "does-write",
                "recorded as no-write, but it stores, calls or loops",
            ),
            Self::DoesReturn => ("does-return", "recorded as no-return, but it returns"),
            Self::UncheckedUnwinding => (
                "unchecked-unwinding",
                "an exception would leave the frame without a check",
            ),
            Self::WrongShape => (
                "wrong-shape",
                "at a call, the frame is not as its personality thunk says",
            ),
            Self::CallMayReturn => (
                "call-may-return",
                "sound only if some call never returns, which cannot be told from this file",
            ),
            Self::UnknownJump => (
                "unknown-jump",
                "the targets of an indirect jump cannot be told",
            ),
            Self::StackLost => ("stack-lost", "the stack pointer cannot be followed"),
            Self::Undecodable => (
                "undecodable",
                "its code or exception table cannot be decoded",
            ),
            Self::TooComplex => ("too-complex", "too many kinds of path meet"),
        }
    }
}

/// A finding, and the instruction where it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub finding: Finding,
    pub address: u64,
}

impl Serialize for Fault {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Described {
            id: &'static str,
            cause: &'static str,
            address: u64,
        }
        Described {
            id: self.finding.id(),
            cause: self.finding.cause(),
            address: self.address,
        }
        .serialize(serializer)
    }
}
