//! Refuses the files whose references to code cannot all be found.

use crate::units::Code;
use anyhow::{Context, Result, ensure};
use hauberk_isa::far_constant;
use hauberk_rewrite::{File, is_diversified};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, Object, elf};
use std::ops::Range;

/// Sections that show a file to describe its own code in a form that is not rewritten.
const PRIVATE_TABLES: [(&str, &str); 7] = [
    (".gopclntab", "Go's tables"),
    (".data.rel.ro.gopclntab", "Go's tables"),
    (".note.go.buildid", "Go's tables"),
    ("xray_instr_map", "XRay's sleds"),
    ("__patchable_function_entries", "patchable function entries"),
    (".llvm_stackmaps", "a garbage collector's stack maps"),
    (".note.GNU-split-stack", "split stacks"),
];
pub const LARGE_MODEL: &str =
    "it has code for -mcmodel=large; rebuild it with -fhauberk=diversify instead";
/// Android's packed relocations.
const PACKED_RELOCATIONS: [u32; 3] = [0x6000_0001, 0x6000_0002, 0x6fff_ff00];

/// Gives the code that is to move.
pub fn text(file: &File) -> Result<Range<u64>> {
    ensure!(
        hauberk_rewrite::attachment(file.bytes).is_none(),
        "it is signed; start from the original file, and use `hauberk sign --diversify`"
    );
    ensure!(
        !is_diversified(file.bytes),
        "it is diversified already; start from the original file"
    );
    file.refuse_text_relocations()?;
    let text = file.image.section_named(".text");
    let text = text
        .filter(|text| text.executable && !text.writable)
        .context(
            "it has no read-only section `.text`; unpack it, or strip it with a plain `strip`",
        )?;
    for (name, what) in PRIVATE_TABLES {
        ensure!(
            file.image.file().section_by_name(name).is_none(),
            "it has {what}, which cannot be rewritten; leave this file as it is"
        );
    }
    for section in file.image.sections() {
        let offset = file.offset_of(&section.range())?;
        ensure!(
            std::ptr::eq(section.bytes.as_ptr(), file.bytes[offset..].as_ptr()),
            "corrupt ELF file: its sections and segments disagree"
        );
        ensure!(
            section.kind != elf::SHT_REL && !PACKED_RELOCATIONS.contains(&section.kind),
            "its relocations are in an unknown form; link it with RELA or RELR ones"
        );
    }
    check_nothing_appended(file)?;
    Ok(text.range())
}

/// A self-extracting program finds its payload by an offset in the file.
fn check_nothing_appended(file: &File) -> Result<()> {
    let sections = file.header().section_headers(LE, file.bytes)?;
    let places = sections.iter().filter_map(|section| section.file_range(LE));
    let table = (file.header().e_shoff(LE), size_of_val(sections) as u64);
    let ends = places.chain([table]).map(|it| it.0.saturating_add(it.1));
    let rest = file.bytes.get(ends.max().unwrap_or(0) as usize..);
    let rest = rest.context("truncated or corrupt ELF file")?;
    ensure!(
        rest.iter().all(|&byte| byte == 0),
        "it has data after its last section; diversify the program before that is appended"
    );
    Ok(())
}

/// Code for the large model finds the GOT by adding a constant to its own address, and functions by
/// adding constants to that.
pub fn check_code_model(file: &File, code: &Code) -> Result<()> {
    let tables = [".got", ".got.plt"].map(|name| file.image.section_named(name));
    let is_got = |address| {
        let mut ranges = tables.iter().flatten().map(|table| table.range());
        ranges.any(|range| (range.start..=range.end).contains(&address))
    };
    for unit in &code.units {
        let Some(base) = unit.addresses.iter().find(|&&it| unit.holds(it)) else {
            continue;
        };
        let constants = unit.ops.iter().filter_map(far_constant);
        let mut sums = constants.map(|it| base.wrapping_add(it));
        ensure!(!sums.any(is_got), LARGE_MODEL);
    }
    Ok(())
}

pub fn check_anything_moves(code: &Code) -> Result<()> {
    ensure!(
        (code.units.iter()).any(|unit| !unit.is_padding && unit.fate.moves()),
        "none of its code can be proved safe to move; it lacks unwind tables, or has data \
         among its functions; rebuild it with -fhauberk=diversify"
    );
    Ok(())
}
