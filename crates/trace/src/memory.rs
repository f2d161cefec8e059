//! What the tracer knows of an address space. It comes from the kernel's list of mappings, never
//! from the process's own tables.
//!
//! Only a system call can change a private mapping that is not writable, and the tracer sees each
//! before it starts. So such mappings can be remembered, and a string in one can be kept as it is
//! by making those calls wait.

use crate::Tid;
use hauberk_host::maps;
use std::io;
use std::ops::Range;

pub const PAGE: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    File { device: (u64, u64), inode: u64 },
    Vdso,
}

/// A private mapping that is not writable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub range: Range<u64>,
    pub offset: u64,
    pub source: Source,
}

impl Mapping {
    /// `None` for any other kind of mapping.
    fn trusted(mapping: maps::Mapping) -> Option<Mapping> {
        let source = match (mapping.device, mapping.inode) {
            _ if mapping.is_writable || !mapping.is_private => return None,
            (_, 0) => mapping.is_vdso().then_some(Source::Vdso)?,
            (device, inode) => Source::File { device, inode },
        };
        Some(Mapping {
            range: mapping.addresses,
            offset: mapping.offset,
            source,
        })
    }
}

fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

/// What a call that is under way does with some addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The kernel may yet read a checked string there.
    Read,
    /// It may replace the mapping or make it writable.
    Change,
}

#[derive(Default)]
pub struct Space {
    known: Vec<Mapping>,
    under_way: Vec<(Tid, Access, Range<u64>)>,
}

impl Space {
    /// The mapping at an address, if it is of the kind that can be trusted.
    pub fn find(&mut self, thread: Tid, address: u64) -> io::Result<Option<Mapping>> {
        let holder = |all: &[Mapping]| all.iter().find(|it| it.range.contains(&address)).cloned();
        if let Some(mapping) = holder(&self.known) {
            return Ok(Some(mapping));
        }
        let mut all = Vec::from_iter(maps::read(thread)?.into_iter().filter_map(Mapping::trusted));
        let found = holder(&all);
        all.retain(|mapping| !self.is_busy(Access::Change, &mapping.range));
        self.known = all;
        Ok(found)
    }

    pub fn is_busy(&self, access: Access, range: &Range<u64>) -> bool {
        let mut all = self.under_way.iter();
        all.any(|(_, kind, other)| *kind == access && overlap(range, other))
    }

    pub fn begin(&mut self, thread: Tid, access: Access, range: Range<u64>) {
        if access == Access::Change {
            self.known.retain(|it| !overlap(&it.range, &range));
        }
        self.under_way.push((thread, access, range));
    }

    /// The thread's call is over.
    pub fn end(&mut self, thread: Tid) {
        self.under_way.retain(|(owner, ..)| *owner != thread);
    }

    /// What is known, for a copy of this space that is about to be made.
    pub fn fork(&self) -> Space {
        Space {
            known: self.known.clone(),
            under_way: Vec::new(),
        }
    }

    /// Forgets what another thread of the parent may have changed before the copy was made.
    pub fn settle(&mut self, parent: &Space) {
        self.known.retain(|mapping| parent.known.contains(mapping));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_be_written_is_trusted() {
        let source = |line: &str| {
            Some(Mapping::trusted(maps::Mapping::parse(line.as_bytes()).unwrap())?.source)
        };
        let (device, inode) = ((0xfe, 1), 77);
        let file = Some(Source::File { device, inode });
        assert_eq!(source("1000-2000 --xp 00003000 fe:01 77  /a b"), file);
        assert_eq!(source("1000-2000 r-xp 00000000 fe:01 77  /a [vdso]"), file);
        assert_eq!(source("1000-2000 rwxp 00003000 fe:01 77  /a"), None);
        assert_eq!(source("1000-2000 r-xs 00003000 fe:01 77  /a"), None);
        assert_eq!(source("1000-2000 r-xp 00000000 00:00 0"), None);
        assert_eq!(source("1000-2000 r-xp 00000000 00:00 0  [anon:x]"), None);
        let vdso = source("1000-2000 r-xp 00000000 00:00 0  [vdso]");
        assert_eq!(vdso, Some(Source::Vdso));
    }

    #[test]
    fn a_mapping_is_not_remembered_while_it_may_change() {
        let thread = std::process::id() as Tid;
        let code = overlap as *const () as u64;
        let remembers = |space: &Space| space.known.iter().any(|it| it.range.contains(&code));
        let mut space = Space::default();
        assert!(space.find(thread, code).unwrap().is_some());
        assert!(remembers(&space));

        let mut child = space.fork();
        space.begin(thread, Access::Change, code..code + 1);
        assert!(space.find(thread, code).unwrap().is_some());
        child.settle(&space);
        assert!(!remembers(&space) && !remembers(&child));

        space.end(thread);
        space.find(thread, code).unwrap();
        assert!(remembers(&space));
    }
}
