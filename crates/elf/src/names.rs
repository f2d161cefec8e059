//! Makes names from a file fit to be shown.

use std::fmt;

/// A few hundred mangled bytes can stand for gigabytes of text.
const LONGEST_DEMANGLED: usize = 4096;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_DEMANGLED {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}

/// The function whose checked form FORTIFY calls by this name.
pub fn unfortified(name: &[u8]) -> Option<&[u8]> {
    (name.strip_prefix(b"__")?).strip_suffix(crate::abi::glibc::FORTIFIED_SUFFIX.as_bytes())
}

/// A symbol's name as in the source, [escaped](escape).
pub fn demangle(name: &[u8]) -> String {
    let mut text = Bounded(String::new());
    let demangled = name.starts_with(b"_Z")
        && cpp_demangle::Symbol::new(name).is_ok_and(|symbol| {
            symbol
                .structured_demangle(&mut text, &Default::default())
                .is_ok()
        });
    escape(if demangled { text.0.as_bytes() } else { name })
}

/// Spells out whatever a terminal would obey or hide: control characters, direction marks and
/// bytes that are not UTF-8.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\'' => text.push(character),
                _ => text.extend(character.escape_debug()),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mangled_names_are_demangled() {
        assert_eq!(demangle(b"_ZN1a1bEi"), "a::b(int)");
        assert_eq!(demangle(b"i"), "i");
        assert_eq!(demangle(b"_Z"), "_Z");
    }

    #[test]
    fn names_stay_text() {
        assert_eq!(escape(b"a\x1b[2J\n\xff"), r"a\u{1b}[2J\n\xff");
        assert_eq!(escape("größe\u{202e}".as_bytes()), r"größe\u{202e}");
    }
}
