//! A file is refused or diversified, to the same bytes each time, and the result can be read.
#![no_main]

use hauberk_diversify::{Seed, diversify};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let copy = || diversify(bytes, Seed(1)).map(|(copy, _)| copy);
    if let Ok(first) = copy() {
        assert!(copy().is_ok_and(|second| second == first));
        hauberk_elf::Image::parse(&first).unwrap();
    }
});
