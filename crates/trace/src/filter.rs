//! The seccomp filter that backs the tracer up.
#![allow(unsafe_code)]

use std::io;

/// From now on, each call of this thread and its descendants fails with `ENOSYS` unless they are
/// traced. The flags are those of `seccomp`. Needs `no_new_privs` or `CAP_SYS_ADMIN`.
pub fn require_tracer(flags: libc::c_ulong) -> io::Result<()> {
    let mut filter = [libc::sock_filter {
        code: (libc::BPF_RET | libc::BPF_K) as u16,
        jt: 0,
        jf: 0,
        k: libc::SECCOMP_RET_TRACE,
    }];
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    let mode = libc::c_ulong::from(libc::SECCOMP_SET_MODE_FILTER);
    // SAFETY: The program outlives the call, which copies it.
    match unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
