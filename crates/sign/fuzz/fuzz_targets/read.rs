//! The readers give an error for a bad file, and never panic.
#![no_main]

use hauberk_code::{Unwind};
use hauberk_elf::{Headers, Image, RuntimeNote};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = hauberk_sign::has_sites(bytes);
    let _ = hauberk_sign::numbers_passed_to_libc(bytes);
    let _ = hauberk_sign::proven_unsigned_form(bytes);
    let Ok(image) = Image::parse_loaded(bytes) else {
        return;
    };
    let _ = (Headers::read(bytes), RuntimeNote::read(&image));
    let _ = hauberk_elf::Annex::read_all(&image);
    let _ = image.code_pointers();
    if let Ok(unwind) = Unwind::read(&image) {
        for function in unwind.ranges() {
            let _ = unwind.call_sites(&image, function.start);
            let _ = unwind.pushed_arguments(function.start);
        }
    }
});
