//! The system calls that try a feature out. None of them changes this process for good.
#![allow(unsafe_code)]

use rustix::fs::ftruncate;
use rustix::mm::{MapFlags, MremapFlags, ProtFlags, mmap, mmap_anonymous, mremap, munmap};
use rustix::param::page_size;
use std::ffi::c_void;
use std::io::{Error, Result};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::ptr::null_mut;

/// A page that is mapped `PROT_EXEC` alone, as the key's is.
pub struct Code(*mut c_void);

impl Code {
    pub fn anonymous() -> Result<Self> {
        // SAFETY: the kernel picks an address that is not in use.
        let page =
            unsafe { mmap_anonymous(null_mut(), page_size(), ProtFlags::EXEC, MapFlags::PRIVATE) };
        Ok(Self(page?))
    }

    pub fn in_file(file: OwnedFd) -> Result<Self> {
        let size = page_size();
        ftruncate(&file, size as u64)?;
        // SAFETY: the kernel picks an address that is not in use.
        let page = unsafe { mmap(null_mut(), size, ProtFlags::EXEC, MapFlags::SHARED, file, 0) };
        Ok(Self(page?))
    }

    /// Has the kernel do the read: it obeys protection keys too, but fails with no signal.
    pub fn is_readable(&self) -> Result<bool> {
        let (sender, _receiver) = UnixStream::pair()?;
        // SAFETY: the kernel checks the address, and only reads from it.
        if unsafe { libc::write(sender.as_raw_fd(), self.0, 1) } == 1 {
            return Ok(true);
        }
        expect_bad_address().map(|()| false)
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the page is ours, and nothing refers to it.
        let _ = unsafe { munmap(self.0, page_size()) };
    }
}

/// Emulators cannot, and a hidden key's spare copy needs it.
pub fn can_duplicate_mappings() -> bool {
    let size = page_size();
    // SAFETY: the kernel picks addresses that are not in use, and nothing refers to either page.
    unsafe {
        mmap_anonymous(null_mut(), size, ProtFlags::READ, MapFlags::SHARED).is_ok_and(|page| {
            let second = mremap(page, 0, size, MremapFlags::MAYMOVE);
            let _ = munmap(page, size);
            second.and_then(|second| munmap(second, size)).is_ok()
        })
    }
}

pub fn expect_bad_address() -> Result<()> {
    match Error::last_os_error() {
        error if error.raw_os_error() == Some(libc::EFAULT) => Ok(()),
        error => Err(error),
    }
}
