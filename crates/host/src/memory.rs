//! Ends a program that runs out of memory with a message and status 2, where Rust would abort. This
//! holds from before `main`, in each program that uses this crate.
#![allow(unsafe_code)]

use crate::ending;
use rustix::process::{Resource, getrlimit};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io, panic};

const MESSAGE: &str =
    "hauberk: out of memory; raise the limit on it (ulimit -v or -d), or free some\n";

/// A failure under a limit on memory, which it may be due to.
#[derive(Debug)]
pub struct Limited(anyhow::Error);

impl fmt::Display for Limited {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let remedy = "if it ran out of memory, raise the limit on that (ulimit -v or -d)";
        write!(out, "{:#}; {remedy}", self.0)
    }
}

impl std::error::Error for Limited {}

/// For the failure of a child, which inherits our limits, and may not say why it failed.
pub fn suspect(error: anyhow::Error) -> anyhow::Error {
    match is_limited() {
        true => Limited(error).into(),
        false => error,
    }
}

fn is_limited() -> bool {
    ([Resource::As, Resource::Data].into_iter()).any(|it| getrlimit(it).current.is_some())
}

struct Checked;

#[global_allocator]
static ALLOCATOR: Checked = Checked;

// SAFETY: each request goes to the system's allocator as it is, under the caller's own promises.
unsafe impl GlobalAlloc for Checked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        exhausted(0);
    }
    block
}

#[used]
#[unsafe(link_section = ".init_array")]
static WATCH: extern "C" fn() = watch;

/// Catches what goes around the allocator. Rust panics if it cannot map a stack for a thread or for
/// signals, libc aborts if it gets no memory for itself, and a stack that cannot grow is a fault.
extern "C" fn watch() {
    if !is_limited() {
        return;
    }
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        match io::Error::last_os_error().kind() {
            io::ErrorKind::OutOfMemory => exhausted(0),
            _ => usual(panic),
        }
    }));
    for signal in [libc::SIGABRT, libc::SIGSEGV] {
        if !ending::is_ignored(signal) {
            ending::handle(signal, exhausted as *const () as usize);
        }
    }
}

#[cold]
extern "C" fn exhausted(_signal: libc::c_int) -> ! {
    static IS_TOLD: AtomicBool = AtomicBool::new(false);
    ending::mask_all(libc::SIG_BLOCK);
    // Another thread is ending the process.
    while IS_TOLD.swap(true, Ordering::SeqCst) {
        rustix::event::pause();
    }
    let _ = rustix::io::write(rustix::stdio::stderr(), MESSAGE.as_bytes());
    ending::abandon()
}
