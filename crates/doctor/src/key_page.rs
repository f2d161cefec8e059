//! Whether the kernel lets the runtime map the page with its key.

use crate::{Found, fault, probe, warning};
use rustix::fs::{MemfdFlags, memfd_create};

pub fn memfd() -> Found {
    match memfd_create("hauberk-doctor", MemfdFlags::CLOEXEC).map(probe::Code::in_file) {
        Ok(Ok(_)) => Ok("a memfd can be mapped as code, to hold the key".into()),
        Ok(Err(error)) => fault(
            &format!(
                "a memfd cannot be mapped as code, so programs with 'returns' refuse to start: \
                 {error}"
            ),
            "allow executable memfd mappings in the SELinux, AppArmor or seccomp policy",
        ),
        // The runtime falls back to anonymous memory.
        Err(error) => warning(
            &format!(
                "no memfd can be made, so programs with 'returns' refuse to start where memory \
                 may not become executable, as under PR_SET_MDWE: {error}"
            ),
            "allow memfd_create in the sandbox",
        ),
    }
}
