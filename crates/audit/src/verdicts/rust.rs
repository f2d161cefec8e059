//! Tells the functions that rustc compiled, by their symbols.
//!
//! Canaries and FORTIFY stand in for the bounds checks that C lacks. Rust has those, and its stable
//! compiler offers neither, so its functions need none. C code in the same file is judged as ever.

use crate::map::CodeMap;
use crate::report::Check;

/// Only a program whose `main` rustc wrote has an instance of this generic function.
const START: &str = "3std2rt10lang_start";

/// For each region of the map, whether it is Rust's.
pub fn functions(map: &CodeMap) -> Vec<bool> {
    let name_of = |address| std::str::from_utf8(map.name_at(address)?).ok();
    let names = || {
        map.regions()
            .iter()
            .map(|region| name_of(region.code.start))
    };
    let is_start = |name: &str| is_mangled(name) && name.contains(START);
    let is_rusts = |name| match name {
        // rustc links its own helpers for division, under the names of GCC's.
        "main" | "__divti3" | "__modti3" | "__udivti3" | "__umodti3" | "__divmodti4"
        | "__udivmodti4" => names().flatten().any(is_start),
        "rust_eh_personality" => true,
        _ => is_mangled(name),
    };
    names().map(|name| name.is_some_and(is_rusts)).collect()
}

pub fn note(check: &mut Check, is_rust: &[bool]) {
    if let count @ 1.. = is_rust.iter().filter(|&&is_rust| is_rust).count() {
        (check.notes).push(format!(
            "{count} are Rust's, which checks bounds itself, except in `unsafe` code"
        ));
    }
}

/// Rust's older scheme is that of C++, with a hash as the last part of the name.
fn is_mangled(name: &str) -> bool {
    let demangled = || rustc_demangle::try_demangle(name).ok();
    match name.get(..2) {
        Some("_R") => demangled().is_some(),
        Some("_Z") if name.contains("17h") => {
            demangled().is_some_and(|it| format!("{it}") != format!("{it:#}"))
        }
        _ => false,
    }
}
