//! The one site through which the launcher makes calls with tags.
#![allow(unsafe_code)]

use libc::c_long;

// The site is a multiple of 64, so it covers no argument. `sign --root` knows the launcher by the
// section's name, and leaves it alone.
std::arch::global_asm!(
    ".pushsection .hauberk.launcher, \"ax\"",
    ".globl hauberk_tagged_call, hauberk_tagged_site",
    ".hidden hauberk_tagged_call, hauberk_tagged_site",
    "hauberk_tagged_call:",
    "mov eax, ecx",
    "mov r9, r8",
    "jmp 2f",
    ".balign 64, 0xcc",
    ".skip 62, 0xcc",
    "2: syscall",
    "hauberk_tagged_site:",
    "ret",
    ".popsection",
);

unsafe extern "C" {
    pub fn hauberk_tagged_call(a: usize, b: usize, c: usize, number: c_long, tag: u64) -> isize;
    static hauberk_tagged_site: u8;
}

/// The address after the instruction.
pub fn tagged_site() -> u64 {
    &raw const hauberk_tagged_site as u64
}
