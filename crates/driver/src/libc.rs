//! What the driver must know of a C library. Each has a folder that fills this in.

use crate::{glibc, musl};
use hauberk_elf::Guard;

pub struct Libc {
    /// The last part of its triples.
    pub environment: &'static str,
    /// Follows the processor's name in that of the runtime's folder.
    pub(crate) folder_suffix: &'static str,
    /// Its archives, up to the first `.` or `-`.
    pub(crate) archives: &'static str,
    /// The flag that turns on FORTIFY, if it has that.
    pub(crate) fortify: Option<&'static str>,
    /// Whether a program with it can be marked for landing pads and a shadow stack.
    pub(crate) takes_marks: bool,
    /// For each protection, what a static link must take from the archives though nothing else asks for it.
    pub(crate) wanted: &'static [(&'static [&'static str], &'static [&'static str])],
    /// A guard with this library's functions, if it has any for that.
    pub(crate) guard: fn(Guard) -> Option<Guard>,
    /// One more function for the guard of signals: in a static program, and in a dynamic one.
    pub(crate) signals_hooks: Option<[&'static str; 2]>,
}

impl PartialEq for Libc {
    fn eq(&self, other: &Self) -> bool {
        self.environment == other.environment
    }
}

impl Libc {
    pub const ALL: [&Self; 2] = [&glibc::LIBC, &musl::LIBC];
    pub const GLIBC: &Self = &glibc::LIBC;
    pub const MUSL: &Self = &musl::LIBC;

    /// The C library of a triple, as clang prints it, if Hauberk protects programs for it.
    pub(crate) fn of(triple: &str) -> Option<&'static Self> {
        match Vec::from_iter(triple.split('-'))[..] {
            [_, _, "linux"] => Some(Self::GLIBC),
            [_, _, "linux", last] => Self::ALL.into_iter().find(|it| it.environment == last),
            _ => None,
        }
    }
}
