//! What the driver must know of a processor. Each has a folder that fills this in.

use crate::job::Job;
use crate::libc::Libc;
use crate::{aarch64, x86_64};
use std::ops::RangeInclusive;

/// The targets that [`Processor::of`] accepts, in words.
pub const SUPPORTED: &str =
    "x86-64 and little-endian arm64 Linux, with glibc or musl and 64-bit pointers";

pub struct Processor {
    /// As in Debian's triples. The runtime's folder has this name.
    pub name: &'static str,
    /// As in prose.
    pub title: &'static str,
    /// As in Debian's packages. Clang takes that name in a triple too.
    pub debian_name: &'static str,
    /// Its folder in Linux's source.
    pub linux_name: &'static str,
    /// Where GNU ld seeks libraries beyond the folders that clang names. `=` stands for the sysroot.
    pub(crate) local_folders: &'static [&'static str],
    /// A header that only this processor's libc has.
    pub(crate) libc_header: &'static str,
    pub(crate) find_clash: fn(&Job) -> Option<Clash>,
    /// The flag for the processor's own checks of branches and returns, unless the build has made
    /// its own choice or cannot have them. It is told whether return addresses may be signed.
    pub(crate) branch_flag: fn(&Job, bool) -> Option<&'static str>,
    /// What a hardened link needs, if anything.
    pub(crate) link_flag: fn(&Job) -> Option<&'static str>,
}

/// A flag with which the keyed protections cannot work.
pub(crate) struct Clash {
    pub flag: String,
    pub reason: &'static str,
}

/// The general registers that the checks use.
pub(crate) struct Registers {
    pub numbers: &'static [RangeInclusive<u32>],
    /// How a feature of clang's front end starts that claims a register, and how its flag does.
    pub claims: &'static [(&'static str, &'static str)],
}

impl Registers {
    pub fn claimed_by(&self, job: &Job) -> Option<Clash> {
        let claim = |feature: &str| {
            self.claims.iter().find_map(|(stem, flag)| {
                let number = feature.strip_prefix(stem)?.parse().ok()?;
                let is_ours = self.numbers.iter().any(|it| it.contains(&number));
                is_ours.then(|| format!("{flag}{number}"))
            })
        };
        let flag = job.compiler_words().find_map(claim)?;
        let reason = "the checks use that register";
        Some(Clash { flag, reason })
    }
}

impl Processor {
    pub const ALL: [&Self; 2] = [&x86_64::PROCESSOR, &aarch64::PROCESSOR];

    /// The processor of a triple, as clang prints it, if Hauberk protects that target.
    pub(crate) fn of(triple: &str) -> Option<&'static Self> {
        let (name, _) = Libc::of(triple).and(triple.split_once('-'))?;
        (Self::ALL.into_iter()).find(|it| it.name == name || it.debian_name == name)
    }

    /// The processor that this program runs on.
    pub fn host() -> &'static Self {
        let host = Self::ALL.into_iter().find(|it| it.is_host());
        host.expect("Hauberk is built only for a processor that it protects")
    }

    pub fn is_host(&self) -> bool {
        self.name == std::env::consts::ARCH
    }

    /// The names under which Debian has these packages for another machine.
    pub(crate) fn cross_packages(&self, names: &[&str]) -> String {
        let each = names
            .iter()
            .map(|it| format!("{it}-{}-cross", self.debian_name));
        Vec::from_iter(each).join(" ")
    }

    pub fn triple(&self, libc: &Libc) -> String {
        format!("{}-linux-{}", self.name, libc.environment)
    }
}
