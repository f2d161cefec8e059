//! Finds the inputs of a link that were compiled for another format of the runtime.

use crate::inputs::{self, Input};
use crate::records::{Record, SECTION};
use crate::{Protection, abi};
use memchr::memmem;
use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian as LE, elf};
use std::path::Path;

const FORMAT_SYMBOL: &[u8] = abi::FORMAT_SYMBOL.as_bytes();
const LINK_GUARD: &[u8] = abi::LINK_GUARD_PREFIX.as_bytes();
const WITH_POINTERS: &[u8] = abi::WITH_POINTERS_SYMBOL.as_bytes();
const KEYED: [Protection; 3] = [
    Protection::Returns,
    Protection::Pointers,
    Protection::Jitter,
];

/// The name of that object, or of that archive and its first such member.
pub fn find_other_format(path: &Path) -> Option<String> {
    inputs::find_map(path, |input, member| {
        has_other_format(input)?.then(|| match member {
            Some(member) => format!("{}({})", path.display(), member.display()),
            None => path.display().to_string(),
        })
    })
}

fn has_other_format(input: Input) -> Option<bool> {
    let (sections, data) = match input {
        Input::Bitcode(code) => return Some(code.has(LINK_GUARD) && !code.has(FORMAT_SYMBOL)),
        Input::Object(sections, data) => (sections, data),
    };
    let tables = inputs::string_tables(&sections, data);
    let has = |name| tables.iter().any(|it| memmem::find(it, name).is_some());
    if has(FORMAT_SYMBOL) || !(has(SECTION) || has(WITH_POINTERS)) {
        return Some(false);
    }
    let is_keyed = |bytes: &[u8]| {
        Record::decode(bytes, 0).is_ok_and(|record| KEYED.iter().any(|&it| record.has(it)))
    };
    let mut records = (sections.iter())
        .filter(|it| sections.section_name(LE, it) == Ok(SECTION))
        .flat_map(|it| it.data(LE, data).unwrap_or_default().chunks(Record::SIZE));
    // A build may name the runtime's own archive, which defines that symbol.
    let symbols = sections.symbols(LE, data, elf::SHT_SYMTAB).ok()?;
    let mut wanted = symbols.iter().filter(|it| it.is_undefined(LE));
    Some(records.any(is_keyed) || wanted.any(|it| symbols.symbol_name(LE, it) == Ok(WITH_POINTERS)))
}
