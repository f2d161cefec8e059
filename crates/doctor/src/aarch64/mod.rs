//! What an arm64 processor and its kernel offer, and which form of the key the runtime takes for that.
//! The conditions are those of runtime/arch/aarch64/key_form.c.

use crate::{Check, Found, fault, key_page, warning};
use hauberk_abi::aarch64::KEY_PAGE_SIZE;
use rustix::param::{linux_hwcap, page_size};

const GET_AUTHENTICATION: &str =
    "use a processor, hypervisor and kernel with pointer authentication ('pacg' in /proc/cpuinfo)";

pub fn checks() -> Vec<Check> {
    let has = |feature| linux_hwcap().0 as libc::c_ulong & feature != 0;
    let (has_authentication, has_aes) = (has(libc::HWCAP_PACG), has(libc::HWCAP_AES));
    let has_execute_only = crate::has_execute_only_memory();
    // What a feature's absence means depends on the others, so only `key` judges.
    let tell = |name, is_present, feature| {
        let verb = if is_present { "has" } else { "lacks" };
        Check::new(name, Ok(format!("this machine {verb} {feature}")))
    };
    vec![
        tell("pauth", has_authentication, "pointer authentication"),
        tell("aes", has_aes, "AES instructions"),
        tell(
            "execute-only",
            has_execute_only,
            "execute-only memory (EPAN)",
        ),
        Check::new("key", key(has_authentication, has_aes, has_execute_only)),
        Check::new("page-size", pages()),
        Check::new("memfd", key_page::memfd()),
        Check::new("run-mode", no_run()),
    ]
}

fn key(has_authentication: bool, has_aes: bool, has_execute_only: bool) -> Found {
    if has_authentication {
        return Ok("tags come from pacga, so the key is in no memory".into());
    }
    if !has_aes {
        return fault(
            "there is no MAC, so programs with 'returns', 'pointers' or 'jitter' refuse to start",
            &format!("{GET_AUTHENTICATION} or with 'aes'; or build with -fhauberk=light"),
        );
    }
    if has_execute_only {
        return Ok("tags come from AES, with the key in execute-only memory".into());
    }
    warning(
        "tags come from AES, and the key is readable: hardened programs run and stop blind \
         overwrites, but an intruder who can read their memory can take the key and forge return \
         addresses",
        &format!(
            "{GET_AUTHENTICATION}; build with -fhauberk-require-execute-only to make a program \
             refuse to start with a readable key"
        ),
    )
}

fn pages() -> Found {
    let finding = format!("pages have {} KiB", page_size() / 1024);
    match page_size() <= KEY_PAGE_SIZE as usize {
        true => Ok(finding),
        false => fault(&finding, "use a kernel with pages of 4, 16 or 64 KiB"),
    }
}

fn no_run() -> Found {
    warning(
        "'hauberk run', 'sign' and 'diversify' work only on x86-64",
        "limit system calls with seccomp, as by SystemCallFilter= in a systemd unit; \
         build with -fhauberk=default,diversify for varied code",
    )
}
