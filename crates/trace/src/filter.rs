//! The seccomp filter that backs the tracer up.

use std::io;

/// From now on, each call of this thread and its descendants fails with `ENOSYS` unless they are
/// traced. The flags are those of `seccomp`. Needs `no_new_privs` or `CAP_SYS_ADMIN`.
pub fn require_tracer(flags: libc::c_ulong) -> io::Result<()> {
    let filter = [libc::sock_filter {
        code: (libc::BPF_RET | libc::BPF_K) as u16,
        jt: 0,
        jf: 0,
        k: libc::SECCOMP_RET_TRACE,
    }];
    hauberk_host::process::install_filter(&filter, flags).map(drop)
}
