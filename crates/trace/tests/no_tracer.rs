//! The filter that backs the tracer up. It has a program to itself, since its thread cannot exit.

use std::sync::OnceLock;
use std::{fs, thread};

#[test]
fn calls_fail_without_a_tracer() {
    static ERRORS: OnceLock<[Option<i32>; 2]> = OnceLock::new();
    let error = || fs::metadata("/").err()?.raw_os_error();
    let filtered = thread::spawn(move || {
        let before = error();
        rustix::thread::set_no_new_privs(true).unwrap();
        hauberk_trace::require_tracer(0).unwrap();
        // With no one waiting on it, this needs no call.
        ERRORS.get_or_init(|| [before, error()]);
        loop {
            std::hint::spin_loop();
        }
    });
    while ERRORS.get().is_none() && !filtered.is_finished() {
        thread::yield_now();
    }
    assert_eq!(ERRORS.get(), Some(&[None, Some(libc::ENOSYS)]));
}
