//! The checks, and sets of them.

use crate::report::named;
use anyhow::{Error, Result, bail};
use hauberk_elf::Machine;
use std::str::FromStr;

named!(CheckId {
    Returns = "returns",
    Pointers = "pointers",
    Guards = "guards",
    Jitter = "jitter",
    Zero = "zero",
    Cookies = "cookies",
    Diversify = "diversify",
    SignedCalls = "signed-calls",
    Pie = "pie",
    Relro = "relro",
    Nx = "nx",
    Canary = "canary",
    StackClash = "stack-clash",
    Fortify = "fortify",
    Cet = "cet",
    PacRet = "pac-ret",
    Bti = "bti",
    Gcs = "gcs",
    Rpath = "rpath",
    SecretKey = "secret-key",
    KeyPage = "key-page",
    Verifier = "verifier",
    Libraries = "libraries",
    KernelCanary = "kernel-canary",
    KernelSigned = "kernel-signed",
    KernelZero = "kernel-zero",
    KernelBaseline = "kernel-baseline",
});

/// A set of checks. It parses from the name of a check, a group or a preset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks(u32);

impl Checks {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self::of(CheckId::ALL);
    /// Those that read no code.
    pub const HEADERS: Self = {
        use CheckId::*;
        Self::of(&[Pie, Relro, Nx, Cet, Gcs, Rpath])
    };
    /// Those of a file, as opposed to a process or a kernel.
    pub const FILE: Self = Self((2 << CheckId::Rpath as u32) - 1);
    pub const BASELINE: Self = {
        use CheckId::*;
        Self::of(&[Pie, Relro, Nx, Canary, StackClash, Fortify])
    };
    const DEFAULT: Self = {
        use CheckId::*;
        Self::BASELINE.and(&[Returns, Pointers, Zero, SecretKey])
    };
    const GROUPS: [(&str, Self); 6] = {
        use CheckId::*;
        let default = Self::DEFAULT;
        [
            ("baseline", Self::BASELINE),
            ("headers", Self::HEADERS),
            ("none", Self::NONE),
            ("light", Self::BASELINE.and(&[Zero, Cookies])),
            ("default", default),
            ("max", default.and(&[Jitter, Cookies, Diversify])),
        ]
    };

    pub const fn of(ids: &[CheckId]) -> Self {
        Self::NONE.and(ids)
    }

    const fn and(self, ids: &[CheckId]) -> Self {
        match ids {
            [] => self,
            [first, rest @ ..] => Self(self.0 | 1 << *first as u32).and(rest),
        }
    }

    pub fn contains(self, id: CheckId) -> bool {
        self.0 & 1 << id as u32 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// What this asks for if there is no process: a preset asks for a secret key only of those.
    pub fn of_files(self) -> Self {
        match Self::DEFAULT.without(self) {
            Self::NONE => self.without(Self::of(&[CheckId::SecretKey])),
            _ => self,
        }
    }

    /// Those of these checks that ask for another processor's own protections than `machine`'s.
    pub fn foreign_to(self, machine: Option<Machine>) -> Self {
        use CheckId::*;
        Self(
            self.0
                & match machine {
                    Some(Machine::Aarch64) => Self::of(&[Cet]).0,
                    Some(Machine::X86_64) => Self::of(&[PacRet, Bti, Gcs]).0,
                    None => Self::of(&[Cet, PacRet, Bti, Gcs]).0,
                },
        )
    }

    /// Whether it has those of every processor, as a group does. Then a report leaves out the others'.
    pub fn spans_machines(self) -> bool {
        self.contains(CheckId::Cet) && self.contains(CheckId::Gcs)
    }

    /// Whether some check of a file in this set needs more than its headers.
    pub fn reads_code(self) -> bool {
        self.0 & Self::FILE.without(Self::HEADERS).0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = CheckId> {
        (CheckId::ALL.iter().copied()).filter(move |&id| self.contains(id))
    }
}

impl FromIterator<Checks> for Checks {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        Self(sets.into_iter().fold(0, |all, set| all | set.0))
    }
}

impl FromStr for Checks {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if let Some(&id) = CheckId::ALL.iter().find(|id| id.name() == name) {
            return Ok(Self::of(&[id]));
        }
        if let Some((_, checks)) = Self::GROUPS.iter().find(|(group, _)| *group == name) {
            return Ok(*checks);
        }
        let checks = Vec::from_iter(CheckId::ALL.iter().map(|id| id.name()));
        let groups = Self::GROUPS.map(|(group, _)| group);
        bail!(
            "choose from {}, or the groups and presets {}",
            checks.join(", "),
            groups.join(", ")
        )
    }
}
