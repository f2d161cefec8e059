//! What `hauberk run` needs.

use super::filters;
use crate::{Check, Found, warning};
use hauberk_launch::Mode;

pub fn checks() -> [Check; 3] {
    [
        Check::new("seccomp", seccomp()),
        Check::new("user-namespaces", user_namespaces()),
        Check::new("run-mode", run_mode()),
    ]
}

fn seccomp() -> Found {
    if let Err(error) = filters::seccomp_filters() {
        return warning(
            &format!("system calls cannot be filtered, so 'hauberk run' cannot work: {error}"),
            "use a kernel with CONFIG_SECCOMP_FILTER, and allow prctl and seccomp in the sandbox",
        );
    }
    let means = match hauberk_launch::kernel_refuses_new_code() {
        true => "PR_SET_MDWE",
        false => "a filter, as there is no PR_SET_MDWE",
    };
    match hauberk_launch::try_listener() {
        Ok(()) => Ok(format!(
            "system calls can be filtered, as 'hauberk run' needs; it refuses new code with {means}"
        )),
        Err(error) if error.raw_os_error() == Some(libc::EBUSY) => warning(
            "a supervisor already listens to this process's calls, so 'hauberk run' cannot report",
            "give it --on-violation silent",
        ),
        Err(error) => warning(
            &format!(
                "the call seccomp is forbidden, so 'hauberk run' kills with no report: {error}"
            ),
            "allow it in the sandbox, as with SystemCallFilter=seccomp in a systemd unit",
        ),
    }
}

fn user_namespaces() -> Found {
    match Mode::Unprivileged.try_out() {
        Ok(()) => Ok("this user can make private mounts in a user namespace".into()),
        Err(error) => warning(
            &format!(
                "this user cannot make private mounts in a user namespace, which 'hauberk run' \
                 needs to follow exec without root: {error}"
            ),
            "set the sysctls user.max_user_namespaces above 0, kernel.unprivileged_userns_clone \
             to 1 and kernel.apparmor_restrict_unprivileged_userns to 0, where they exist; in a \
             container, allow unshare and mount",
        ),
    }
}

fn run_mode() -> Found {
    let follows = |name| {
        Ok(format!(
            "'hauberk run' would take the mode {name}, which follows exec"
        ))
    };
    match Mode::Auto.settle() {
        Mode::Root => follows("root"),
        Mode::Unprivileged => follows("unprivileged"),
        _ => warning(
            &format!(
                "'hauberk run' would take the mode loader, in which a program that is executed is \
                 killed, since {}",
                Mode::why_no_namespace()
            ),
            "for a service that executes others, sign its image with 'hauberk sign --root', and \
             run it with --key",
        ),
    }
}
