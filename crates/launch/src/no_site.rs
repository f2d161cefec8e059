//! Stands in for the launcher's site on a machine where `hauberk run` refuses to start.
#![allow(unsafe_code)]

pub fn tagged_site() -> u64 {
    unreachable!("calls are signed only on x86-64")
}

pub unsafe fn hauberk_tagged_call(_: usize, _: usize, _: usize, _: libc::c_long, _: u64) -> isize {
    unreachable!("calls are signed only on x86-64")
}
