//! The calls that mean something to the tracer itself.

use hauberk_signature::calls::{self, ARGUMENTS, VDSO_CALLS};
use libc::{c_int, c_long};
use std::ops::Range;

/// A call as the kernel is to see it.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub number: u32,
    pub arguments: [u64; ARGUMENTS],
}

fn has(flags: u64, flag: c_int) -> bool {
    flags & u64::from(flag as u32) != 0
}

impl Call {
    /// The kernel does nothing for this number.
    pub const NONE: Call = Call {
        number: u32::MAX,
        arguments: [0; ARGUMENTS],
    };

    pub fn is(&self, number: c_long) -> bool {
        c_long::from(self.number) == number
    }

    /// For the calls that not every processor has.
    fn is_among(&self, names: &[&str]) -> bool {
        calls::by_number(self.number).is_some_and(|call| names.contains(&call.name))
    }

    /// Whether the vDSO, which cannot be signed, makes this call when it cannot answer by itself.
    pub fn is_fallback(&self) -> bool {
        self.is_among(&VDSO_CALLS)
    }

    pub fn makes_child(&self) -> bool {
        self.is_among(&["clone", "fork", "vfork"])
    }

    pub fn makes_thread(&self) -> bool {
        self.is(libc::SYS_clone) && has(self.arguments[0], libc::CLONE_THREAD)
    }

    pub fn shares_memory(&self) -> bool {
        self.is_among(&["vfork"])
            || self.is(libc::SYS_clone) && has(self.arguments[0], libc::CLONE_VM)
    }

    pub fn hides_memory(&self) -> bool {
        let [option, dumpable, ..] = self.arguments;
        self.is(libc::SYS_prctl) && option as c_int == libc::PR_SET_DUMPABLE && dumpable == 0
    }

    /// The error for a call that could make a child which is not traced.
    pub fn refusal(&self) -> Option<c_int> {
        if self.is(libc::SYS_clone3) {
            // Its flags are in memory, where another thread could change them. Libcs fall back.
            return Some(libc::ENOSYS);
        }
        let untraced = self.is(libc::SYS_clone) && has(self.arguments[0], libc::CLONE_UNTRACED);
        untraced.then_some(libc::EPERM)
    }

    /// What the kernel gets in place of a call that the tracer answers. It keeps its number, since
    /// the program's own filter may end it for any other, but is sure to fail.
    pub fn spoilt(mut self) -> Call {
        match c_long::from(self.number) {
            // A thread must share the signal handlers.
            libc::SYS_clone => self.arguments[0] = libc::CLONE_THREAD as u64,
            // The size of the structure, and the value for PR_SET_DUMPABLE.
            libc::SYS_clone3 | libc::SYS_prctl => self.arguments[1] = u64::MAX,
            _ => return Call::NONE,
        }
        self
    }

    /// The addresses whose mapping or contents the call may change, even if they are read-only.
    pub fn changes(&self) -> Vec<Range<u64>> {
        let [start, size, third, fourth, fifth, _] = self.arguments;
        let span = |start: u64, size| start..start.saturating_add(size);
        let range = match c_long::from(self.number) {
            libc::SYS_mremap if has(fourth, libc::MREMAP_FIXED) => {
                return vec![span(start, size), span(fifth, third)];
            }
            libc::SYS_munmap
            | libc::SYS_mremap
            | libc::SYS_mprotect
            | libc::SYS_pkey_mprotect
            | libc::SYS_madvise => span(start, size),
            libc::SYS_mmap if has(fourth, libc::MAP_FIXED) => span(start, rounded(start, size)),
            // Only the kernel knows the segment's size.
            libc::SYS_shmat if has(third, libc::SHM_REMAP) => 0..u64::MAX,
            _ => return Vec::new(),
        };
        vec![range]
    }
}

/// The most that the kernel may map at `start` for this size: a file may have huge pages.
fn rounded(start: u64, size: u64) -> u64 {
    const HUGE_PAGES: [u64; 2] = [1 << 30, 1 << 21];
    let page = HUGE_PAGES.into_iter().find(|page| start % page == 0);
    let rounded = size.checked_next_multiple_of(page.unwrap_or(1));
    rounded.unwrap_or(u64::MAX)
}
