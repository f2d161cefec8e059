//! Whatever is signed verifies, can be taken back, and signs again to the same bytes.
#![no_main]

#[path = "../../tests/common/mod.rs"]
mod common;

use hauberk_sign::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    common::check_signing(bytes, Format::Compact);
    common::check_signing(bytes, Format::Full);
});
