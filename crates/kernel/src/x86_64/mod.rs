//! An emulated x86 guest reads the host's time-stamp counter. On a busy host it fails to measure its
//! rate, counts timer interrupts instead, and so loses most of its time. So it is told the rate.

#[cfg(target_arch = "x86_64")]
use std::time::{Duration, Instant};

/// Linux patches its code through a breakpoint. Before 8.1, QEMU may run one that another
/// processor has just removed.
pub const STALE_BREAKPOINT: &str = "Oops: int3:";

/// Another host has no such counter, so there the guest measures for itself.
#[cfg(not(target_arch = "x86_64"))]
pub fn clock_parameters() -> String {
    String::new()
}

#[cfg(target_arch = "x86_64")]
pub fn clock_parameters() -> String {
    const INTERVAL: Duration = Duration::from_millis(10);
    let (start, first) = reading();
    std::thread::sleep(INTERVAL);
    let (end, last) = reading();
    let kilohertz = last.wrapping_sub(first) as f64 / (end - start).as_secs_f64() / 1000.0;
    format!("tsc=reliable tsc_early_khz={kilohertz:.0}")
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
fn reading() -> (Instant, u64) {
    /// A reading that took longer was interrupted.
    const LONGEST_READING: Duration = Duration::from_micros(20);
    const TRIES: usize = 100;
    // SAFETY: Every x86-64 processor has the instruction, and it touches no memory.
    let read = || (Instant::now(), unsafe { std::arch::x86_64::_rdtsc() });
    let mut readings = std::iter::repeat_with(read).take(TRIES);
    let prompt = readings.find(|(time, _)| time.elapsed() < LONGEST_READING);
    prompt.unwrap_or_else(read)
}
