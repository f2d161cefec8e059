//! Becomes another user, so that the program cannot read a key that only root can.
#![allow(unsafe_code)]

use anyhow::{Context, Result};
use hauberk_host::process::checked;
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_keep_capabilities};
use std::ffi::CString;

/// Takes `USER` or `USER:GROUP`, each a name or a number. The caller must have only one thread.
/// With `keeps_chroot`, the right to change the root stays until the program is executed.
pub fn assume(given: &str, keeps_chroot: bool) -> Result<()> {
    let kept = crate::view::capabilities() & CapabilitySet::SYS_CHROOT;
    if keeps_chroot {
        set_keep_capabilities(true)?;
    }
    let (user, group) = (given.split_once(':')).map_or((given, None), |it| (it.0, Some(it.1)));
    let unknown = |name: &str| {
        let name = hauberk_elf::escape(name.as_bytes());
        format!("--user: '{name}' is not known here; give a name that is, or a number")
    };
    let (name, number) = (CString::new(user)?, user.parse().ok());
    // SAFETY: the name ends with a null, and no other thread can overwrite the entry.
    let entry = unsafe {
        let entry = number.map_or_else(|| libc::getpwnam(name.as_ptr()), |it| libc::getpwuid(it));
        (entry.as_ref()).map(|it| (it.pw_uid, it.pw_gid, std::ffi::CStr::from_ptr(it.pw_name)))
    };
    let (uid, own_gid, name) = match entry {
        Some((uid, gid, name)) => (uid, gid, Some(name.to_owned())),
        None => (number.map(|it| (it, it, None))).with_context(|| unknown(user))?,
    };
    let gid = match group {
        None => own_gid,
        Some(group) => {
            let name = CString::new(group)?;
            // SAFETY: as above.
            let by_name = || unsafe { libc::getgrnam(name.as_ptr()).as_ref().map(|it| it.gr_gid) };
            (group.parse().ok().or_else(by_name)).with_context(|| unknown(group))?
        }
    };
    // SAFETY: the name ends with a null, and the list of groups is empty.
    let changed = unsafe {
        checked(match name.filter(|_| group.is_none()) {
            Some(name) => libc::initgroups(name.as_ptr(), gid),
            None => libc::setgroups(0, std::ptr::null()),
        })
        .and_then(|_| checked(libc::setgid(gid)))
        .and_then(|_| checked(libc::setuid(uid)))
    };
    changed
        .context("--user: cannot change the user; start as root, with CAP_SETUID and CAP_SETGID")?;
    if keeps_chroot && !rustix::process::geteuid().is_root() {
        let sets = CapabilitySets {
            effective: kept,
            permitted: kept,
            inheritable: CapabilitySet::empty(),
        };
        set_capabilities(None, sets)?;
    }
    // The change has closed this process's own files in /proc to it, which a user namespace needs.
    Ok(set_dumpable_behavior(DumpableBehavior::Dumpable)?)
}
