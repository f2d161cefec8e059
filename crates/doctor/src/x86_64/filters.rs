//! Asks the kernel about seccomp, and installs nothing.
#![allow(unsafe_code)]

use crate::probe::expect_bad_address;
use std::ffi::c_void;
use std::io::{Error, Result};
use std::ptr::null;

/// A kernel with filters gets as far as reading the null one that it is offered.
pub fn seccomp_filters() -> Result<()> {
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: with no filter to install, the call can only fail.
    unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, null::<c_void>()) };
    expect_bad_address()
}

pub fn is_filtered() -> bool {
    // SAFETY: the call only answers a question.
    let mode = unsafe { libc::prctl(libc::PR_GET_SECCOMP) };
    mode > 0 || (mode < 0 && Error::last_os_error().raw_os_error() != Some(libc::EINVAL))
}
