//! Linker scripts that stand for other inputs, as glibc's `libc.so` does.

use std::fs;
use std::path::Path;

/// No such script is larger, in bytes.
const LARGEST: u64 = 1 << 20;

/// The words within `INPUT(…)` and `GROUP(…)`, if the file is a script.
pub fn inputs(path: &Path) -> Vec<String> {
    let is_object = path.extension().is_some_and(|it| it == "o");
    let may_be_script =
        !is_object && (path.metadata()).is_ok_and(|it| it.is_file() && it.len() <= LARGEST);
    let text = may_be_script.then(|| fs::read_to_string(path).ok());
    let text = text.flatten().filter(|text| !text.contains('\0'));
    let text = text
        .unwrap_or_default()
        .replace('(', " ( ")
        .replace(')', " ) ");
    let words = text.split(|it: char| it.is_whitespace() || ",;\"".contains(it));
    let (mut inputs, mut depth, mut last) = (Vec::new(), 0, "");
    for word in words.filter(|word| !word.is_empty()) {
        match word {
            "(" if depth > 0 || matches!(last, "INPUT" | "GROUP") => depth += 1,
            ")" if depth > 0 => depth -= 1,
            _ if depth > 0 => inputs.push(word.into()),
            _ => {}
        }
        last = word;
    }
    inputs
}
