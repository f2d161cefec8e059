//! Spells the entries of an ignore list.

use hauberk_elf::escape;

const KINDS: [&str; 4] = ["field", "global", "type", "fun"];
const GLOB_CHARACTERS: &str = r"*?[]{},\#";

/// The line that allows what the compiler calls `allowance`, such as `field:ops.run`, or `None` if
/// that is no name. A field stands for its record: whatever lost one tag has moved them all.
pub fn entry(allowance: &str) -> Option<String> {
    let (kind, name) = allowance.split_once(':')?;
    let (kind, name) = match name.rsplit_once('.') {
        Some((record, _)) if kind == "field" => ("type", record),
        _ => (kind, name),
    };
    (KINDS.contains(&kind) && is_name(kind, name)).then(|| format!("{kind}:{}", literal(name)))
}

/// Whether it is identifiers between `::`. All but the last may have anything in brackets, and a
/// symbol may have dots.
fn is_name(kind: &str, name: &str) -> bool {
    let is_letter = |it: char| it.is_alphanumeric() || "_$".contains(it);
    let mut outside = String::new();
    let mut depth = 0_usize;
    for character in name.chars() {
        depth += usize::from("<(".contains(character));
        outside.push(if depth == 0 { character } else { '_' });
        depth = depth.saturating_sub(usize::from(">)".contains(character)));
    }
    let is_part = |part: &str| {
        !part.is_empty() && (part.chars()).all(|it| is_letter(it) || (it == '.' && kind == "fun"))
    };
    depth == 0 && name.ends_with(is_letter) && outside.split("::").all(is_part)
}

/// A pattern that matches `name`. A list cannot spell `=` or a control character, so `?` stands
/// for each of their bytes.
fn literal(name: &str) -> String {
    let mut pattern = String::new();
    for character in name.chars() {
        let text = character.to_string();
        if GLOB_CHARACTERS.contains(character) {
            pattern.extend(['\\', character]);
        } else if character == '=' || escape(text.as_bytes()) != text {
            pattern += &"?".repeat(text.len());
        } else {
            pattern.push(character);
        }
    }
    pattern
}
