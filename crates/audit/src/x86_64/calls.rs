//! What a call reaches, whether it comes back, and which registers it may change.

use super::scan::Traits;
use super::{decode_from, direct_target, is_idle};
use crate::map::{CodeMap, Region};
use hauberk_elf::{Image, Import, Method, RuntimeNote};
use iced_x86::{Code, Instruction, Register};

/// Library functions that end the process.
const NEVER_RETURN_OR_THROW: &[&str] = &[
    "abort",
    "_exit",
    "_Exit",
    "quick_exit",
    "__assert",
    "__assert_fail",
    "__assert_perror_fail",
    "__stack_chk_fail",
    "__stack_chk_fail_local",
    hauberk_elf::abi::FAIL_COOKIE_SYMBOL,
    "__chk_fail",
    "__fortify_fail",
    "__cxa_pure_virtual",
    "__cxa_deleted_virtual",
    "_ZSt9terminatev",
    "exit",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__longjmp_chk",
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
    "__pthread_unwind_next",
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

/// What a call or jump reaches, seen through the PLT and the GOT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee<'data> {
    Local(u64),
    Import(&'data [u8]),
    Unknown,
}

pub fn callee<'data>(image: &Image<'data>, instruction: &Instruction) -> Callee<'data> {
    let Some(target) = direct_target(instruction) else {
        return through_slot(image, instruction).unwrap_or(Callee::Unknown);
    };
    if let Some(import) = image.import_at(target).filter(|_| image.is_object()) {
        return import.into();
    }
    let in_plt =
        (image.section_at(target)).is_some_and(|section| section.name.starts_with(b".plt"));
    in_plt
        .then(|| {
            through_slot(
                image,
                &decode_from(image, target).find(|it| !leads_into_slot(it))?,
            )
        })
        .flatten()
        .unwrap_or(Callee::Local(target))
}

/// What a PLT entry may have before its jump. mold's loads the entry's number into r11d.
pub fn leads_into_slot(instruction: &Instruction) -> bool {
    is_idle(instruction)
        || instruction.code() == Code::Mov_r32_imm32 && instruction.op0_register() == Register::R11D
}

fn through_slot<'data>(image: &Image<'data>, instruction: &Instruction) -> Option<Callee<'data>> {
    let slot =
        (instruction.is_ip_rel_memory_operand()).then(|| instruction.ip_rel_memory_address())?;
    image.import_at(slot).map(Callee::from)
}

impl<'data> From<Import<'data>> for Callee<'data> {
    fn from(import: Import<'data>) -> Self {
        (import.definition).map_or(Self::Import(import.name), Self::Local)
    }
}

/// The part that a callee plays in a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    MacReturn,
    MacFrame,
    Fail,
    Recover,
    /// Signs, checks or moves code pointers, and writes no stack slot of its caller.
    Pointer,
    /// Reports a code pointer, which is no report of a return address.
    FailPointer,
    Ordinary,
}

impl Role {
    /// Whether the callee may change `register`, or save it where an intruder can.
    pub fn exposes(self, register: Register) -> bool {
        match self {
            Self::MacReturn | Self::MacFrame => {
                matches!(register, Register::R10 | Register::R11 | Register::ZMM15)
            }
            Self::Pointer => register == Register::R9 || Self::MacReturn.exposes(register),
            Self::Recover => false,
            Self::Fail | Self::FailPointer | Self::Ordinary => true,
        }
    }

    /// Whether the callee gives `register` back as it was, if nobody interferes.
    pub fn restores(self, register: Register) -> bool {
        use Register::{R12, R13, R14, R15, RBP, RBX, RSP};
        !self.exposes(register) || matches!(register, RBX | RBP | RSP | R12 | R13 | R14 | R15)
    }
}

/// What is known of the callees in one file.
pub struct Callees<'a, 'data> {
    map: &'a CodeMap<'data>,
    note: Option<&'a RuntimeNote>,
    /// For each region.
    never_returns: Vec<bool>,
}

impl<'a, 'data> Callees<'a, 'data> {
    pub fn new(
        image: &Image<'data>,
        map: &'a CodeMap<'data>,
        note: Option<&'a RuntimeNote>,
        traits: &[Traits],
    ) -> Self {
        // The claim is proved in its own turn.
        let claims = |it: &Region| it.record().is_some_and(|it| it.method == Method::NoReturn);
        let mut callees = Self {
            map,
            note,
            never_returns: map.regions().iter().map(claims).collect(),
        };
        let mut open: Vec<usize> = (0..traits.len())
            .filter(|&index| !traits[index].returns && !map.regions()[index].is_apart())
            .collect();
        for _ in 0..DEEPEST_TAIL_CALL {
            open.retain(|&index| {
                let mut jumps = traits[index].jumps_out.iter();
                let never = jumps.all(|jump| callees.never_returns(jump.callee(image)));
                callees.never_returns[index] |= never;
                !never
            });
        }
        callees
    }

    pub fn role(&self, callee: Callee) -> Role {
        match (callee, self.note) {
            (Callee::Local(at), Some(note)) if at == note.mac_return => Role::MacReturn,
            (Callee::Local(at), Some(note)) if at == note.mac_frame => Role::MacFrame,
            (Callee::Local(at), Some(note)) if note.fail.contains(&at) => Role::Fail,
            (Callee::Local(at), Some(note)) if note.recover.contains(&at) => Role::Recover,
            (Callee::Local(at), Some(note)) if at == note.fail_pointer => Role::FailPointer,
            (Callee::Local(at), Some(note)) if note.pointer_routines.contains(&at) => Role::Pointer,
            _ => Role::Ordinary,
        }
    }

    pub fn never_throws(&self, callee: Callee) -> bool {
        match callee {
            Callee::Import(name) => is_listed(name, NEVER_RETURN_OR_THROW),
            Callee::Local(at) => self.map.leaves_for_good(at),
            Callee::Unknown => false,
        }
    }

    pub fn never_returns(&self, callee: Callee) -> bool {
        match callee {
            Callee::Import(name) => {
                self.never_throws(callee) || is_listed(name, NEVER_RETURN) || is_throw_helper(name)
            }
            _ if self.role(callee) == Role::FailPointer || self.never_throws(callee) => true,
            Callee::Local(at) => (self.map.index_at(at)).is_some_and(|it| self.never_returns[it]),
            Callee::Unknown => false,
        }
    }
}

fn is_listed(name: &[u8], list: &[&str]) -> bool {
    list.iter().any(|listed| listed.as_bytes() == name)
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
