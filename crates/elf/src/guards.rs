//! The guards, as the driver links them and the audit looks for them (`docs/guards.md`).

use crate::abi::{glibc, musl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub name: &'static str,
    /// The guard without which it cannot work.
    pub needs: Option<&'static str>,
    /// Those that it stands in front of: in glibc, unless it comes from [`Self::for_musl`].
    pub functions: &'static [&'static str],
}

impl Guard {
    /// What each program has, whichever guards are left out.
    pub const START: Self = Self::new("start", glibc::GUARDED_BY_START);
    /// The only one that a library can have.
    pub const LONGJMP: Self = Self::new("longjmp", glibc::GUARDED_BY_LONGJMP);
    pub const SIGNAL_STACKS: Self =
        Self::new("signal-stacks", glibc::GUARDED_BY_SIGNAL_STACKS).after(Self::SIGNALS);
    pub const SIGNALS: Self = Self::new("signals", glibc::GUARDED_BY_SIGNALS);
    const CLEANUP: Self = Self::new("cleanup", glibc::GUARDED_BY_CLEANUP).after(Self::LONGJMP);
    /// Those that a link can leave out.
    pub const ALL: [Self; 5] = [
        Self::SIGNALS,
        Self::SIGNAL_STACKS,
        Self::LONGJMP,
        Self::new("setcontext", glibc::GUARDED_BY_SETCONTEXT).after(Self::SIGNALS),
        Self::CLEANUP,
    ];

    /// The same guard with musl's functions, if musl has any for it.
    pub fn for_musl(self) -> Option<Self> {
        let functions = match self {
            Self::START => musl::GUARDED_BY_START,
            Self::SIGNALS => musl::GUARDED_BY_SIGNALS,
            Self::SIGNAL_STACKS => musl::GUARDED_BY_SIGNAL_STACKS,
            Self::LONGJMP => musl::GUARDED_BY_LONGJMP,
            Self::CLEANUP => musl::GUARDED_BY_CLEANUP,
            _ => return None,
        };
        Some(Self { functions, ..self })
    }

    const fn new(name: &'static str, functions: &'static [&'static str]) -> Self {
        Self {
            name,
            needs: None,
            functions,
        }
    }

    const fn after(mut self, other: Self) -> Self {
        self.needs = Some(other.name);
        self
    }
}
