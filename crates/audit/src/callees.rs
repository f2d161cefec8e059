//! What a callee means to a proof: its part in a check, and whether it comes back.

use crate::libc;
use crate::map::Region;
use crate::scan::Traits;
use crate::surroundings::Surroundings;
use hauberk_code::{Callee, callee};
use hauberk_elf::{Method, RuntimeNote};

/// Library functions that end the process.
const NEVER_RETURN_OR_THROW: &[&str] = &[
    "abort",
    "_exit",
    "_Exit",
    "quick_exit",
    "__assert",
    "__assert_fail",
    "__stack_chk_fail",
    "__stack_chk_fail_local",
    hauberk_elf::abi::FAIL_COOKIE_SYMBOL,
    "__cxa_pure_virtual",
    "__cxa_deleted_virtual",
    "_ZSt9terminatev",
    "exit",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "_ZSt21__glibcxx_assert_failPKciS0_S0_",
];

/// Library functions that may unwind, but never return.
const NEVER_RETURN: &[&str] = &[
    "err",
    "errx",
    "verr",
    "verrx",
    "pthread_exit",
    "thrd_exit",
    "_Unwind_Resume",
    "__cxa_throw",
    "__cxa_rethrow",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_call_unexpected",
    "__cxa_throw_bad_array_new_length",
    "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
    "_ZSt17rethrow_exceptionSt13exception_ptr",
];

/// How many tail calls deep to look for a return.
const DEEPEST_TAIL_CALL: usize = 8;

/// The part that a callee plays in a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Each may cover the saved frame pointer too.
    Spill {
        with_frame: bool,
    },
    Fill {
        with_frame: bool,
    },
    /// Draws how far to move the stack pointer.
    Shift,
    Fail,
    Recover,
    /// Signs, checks or moves code pointers, and writes no stack slot of its caller.
    Pointer,
    /// Writes or checks the ticket of a code pointer, which lies in the frame.
    Ticket,
    /// Reports a code pointer, which is no report of a return address.
    FailPointer,
    Ordinary,
}

impl Surroundings<'_, '_> {
    /// Fills in `ends`.
    pub fn find_ends(&mut self, traits: &[Traits]) {
        let regions = self.map.regions();
        // The claim is proved in its own turn.
        let claims = |it: &Region| it.record().is_some_and(|it| it.method == Method::NoReturn);
        self.ends = regions.iter().map(claims).collect();
        let mut open: Vec<usize> = (0..traits.len())
            .filter(|&index| !traits[index].returns && !regions[index].is_apart())
            .collect();
        for _ in 0..DEEPEST_TAIL_CALL {
            open.retain(|&index| {
                let mut jumps = traits[index].jumps_out.iter();
                let never = jumps.all(|jump| self.never_returns(callee(self.image, *jump)));
                self.ends[index] |= never;
                !never
            });
        }
    }

    pub fn role(&self, callee: Callee) -> Role {
        match (callee, self.note) {
            (Callee::Local(at), Some(note)) if !note.code.contains(&at) => Role::Ordinary,
            (Callee::Local(at), Some(note)) if note.spill.contains(&at) => Role::Spill {
                with_frame: at == note.spill[1],
            },
            (Callee::Local(at), Some(note)) if note.fill.contains(&at) => Role::Fill {
                with_frame: at == note.fill[1],
            },
            (Callee::Local(at), Some(note)) if at == note.draw_shift => Role::Shift,
            (Callee::Local(at), Some(note)) if note.fail.contains(&at) => Role::Fail,
            (Callee::Local(at), Some(note)) if note.recover.contains(&at) => Role::Recover,
            (Callee::Local(at), Some(note)) if at == note.fail_pointer => Role::FailPointer,
            (Callee::Local(at), Some(note)) if is_for_tickets(note, at) => Role::Ticket,
            (Callee::Local(at), Some(note)) if note.pointer_routines.contains(&at) => Role::Pointer,
            _ => Role::Ordinary,
        }
    }

    pub fn never_throws(&self, callee: Callee) -> bool {
        match callee {
            Callee::Import(name) => {
                is_listed(name, [NEVER_RETURN_OR_THROW, libc::NEVER_RETURN_OR_THROW])
            }
            Callee::Local(at) => self.map.leaves_for_good(at),
            Callee::Unknown => false,
        }
    }

    pub fn never_returns(&self, callee: Callee) -> bool {
        match callee {
            Callee::Import(name) => {
                self.never_throws(callee)
                    || is_listed(name, [NEVER_RETURN, libc::NEVER_RETURN])
                    || is_throw_helper(name)
            }
            _ if self.role(callee) == Role::FailPointer || self.never_throws(callee) => true,
            Callee::Local(at) => (self.map.index_at(at)).is_some_and(|it| self.ends[it]),
            Callee::Unknown => false,
        }
    }
}

/// Whether the routine at `address` is a form of `hold` or `recheck`.
fn is_for_tickets(note: &RuntimeNote, address: u64) -> bool {
    let name = note.pointer_routine_at(address).unwrap_or_default();
    name.starts_with("hold") || name.starts_with("recheck")
}

fn is_listed(name: &[u8], lists: [&[&str]; 2]) -> bool {
    lists
        .into_iter()
        .flatten()
        .any(|listed| listed.as_bytes() == name)
}

/// `std::__throw_length_error` and its like, in libstdc++ and libc++.
fn is_throw_helper(name: &[u8]) -> bool {
    let unqualified = name
        .strip_prefix(b"_ZSt")
        .or(name.strip_prefix(b"_ZNSt3__1"));
    unqualified.is_some_and(|name| {
        let digits = name.iter().take_while(|byte| byte.is_ascii_digit()).count();
        name[digits..].starts_with(b"__throw_")
    })
}
