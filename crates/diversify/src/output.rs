//! Writes the new file:
//!
//! ```text
//! loaded part | zeros | more code | program headers, note, unwind tables | other sections
//! ```

use crate::frames::Frames;
use crate::patch::Patched;
use crate::plan::Plan;
use crate::seed::{Purpose, Seed};
use crate::slots::is_loaded;
use anyhow::{Context, Result, ensure};
use hauberk_rewrite::{Added, File, Layout, PAGE, append, diversified_note};
use object::elf::{self, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, pod};
use std::ops::Range;

const ALIGNMENT: u64 = 8;
/// How the names start of the sections that are not loaded, and describe the old code.
const STALE: [&str; 9] = [
    ".debug",
    ".zdebug",
    ".gnu_debug",
    ".gdb_index",
    ".stab",
    ".rela",
    ".llvm_bb_addr_map",
    ".stack_sizes",
    ".gnu.build.attributes",
];
/// SFrame is a second form of unwind table, for profilers. It is dropped, with its segment.
pub const SFRAME: &str = ".sframe";
const PT_GNU_SFRAME: u32 = 0x6474_e554;

pub fn write(
    file: &File,
    plan: &Plan,
    layout: &Layout,
    patched: &Patched,
    seed: Seed,
) -> Result<Vec<u8>> {
    let mut out = layout.start(&patched.bytes);
    let code = append(&mut out, PAGE, &patched.overflow);
    let table = layout.reserve_segments(file, &mut out)?;
    let note = append(
        &mut out,
        ALIGNMENT,
        &diversified_note(seed.number(Purpose::Mark, 0), file.bytes),
    );
    let frames = Frames::write(
        file,
        plan,
        layout.address_of(note.end.next_multiple_of(ALIGNMENT)),
    )?;
    let [exception_tables, entries, index] =
        [frames.exception_tables, frames.entries, frames.index]
            .map(|part| append(&mut out, ALIGNMENT, &part));
    let places = [&code, &(table.start..index.end), &table, &note, &index];
    let mut segments = layout.segments(file, places, elf::PF_R | elf::PF_X);
    // An inactive header takes its place, so that `PT_PHDR` keeps its size.
    for segment in segments
        .iter_mut()
        .filter(|it| it.p_type.get(LE) == PT_GNU_SFRAME)
    {
        pod::bytes_of_mut(segment).fill(0);
    }
    out[table.start as usize..table.end as usize].copy_from_slice(pod::bytes_of_slice(&segments));

    let added = |name, kind, flags, place| Added {
        name,
        kind,
        flags: elf::SHF_ALLOC | flags,
        place,
    };
    let added = [
        added(".hauberk.text", elf::SHT_PROGBITS, elf::SHF_EXECINSTR, code),
        added(".note.hauberk.diversified", elf::SHT_NOTE, 0, note),
        added(
            ".hauberk.except_table",
            elf::SHT_PROGBITS,
            0,
            exception_tables,
        ),
    ];
    let moved = [(".eh_frame", entries), (".eh_frame_hdr", index)];
    let sections = sections(file, layout, &patched.bytes, &added, &moved, &mut out)?;
    let section_table = append(&mut out, ALIGNMENT, pod::bytes_of_slice(&sections));

    let mut header = *file.header();
    header.e_entry.set(LE, plan.map(header.e_entry(LE)));
    header.e_phoff.set(LE, table.start);
    header.e_phnum.set(LE, segments.len() as u16);
    header.e_shoff.set(LE, section_table.start);
    header.e_shnum.set(LE, sections.len() as u16);
    out[..size_of_val(&header)].copy_from_slice(pod::bytes_of(&header));
    Ok(out)
}

/// Appends the sections that are not loaded, and gives all headers. Each keeps its index.
fn sections(
    file: &File,
    layout: &Layout,
    patched: &[u8],
    added: &[Added],
    moved: &[(&str, Range<u64>)],
    out: &mut Vec<u8>,
) -> Result<Vec<SectionHeader64<LE>>> {
    let old = file.header().sections(LE, file.bytes)?;
    let mut new: Vec<_> = old.iter().copied().collect();
    ensure!(
        new.len() + added.len() < elf::SHN_LORESERVE.into(),
        "it has too many sections"
    );
    let names_index = file.header().shstrndx(LE, file.bytes)? as usize;
    let mut names = new
        .get(names_index)
        .context("corrupt ELF file")?
        .data(LE, patched)?
        .to_vec();
    new.extend(
        added
            .iter()
            .map(|section| section.header(layout, &mut names)),
    );

    let is_stale = |name: &[u8]| STALE.iter().any(|stem| name.starts_with(stem.as_bytes()));
    let (inactive, mut copied) = (new[0], 0);
    for (index, section) in new.iter_mut().enumerate().take(old.len()).skip(1) {
        let name = old.section_name(LE, section)?;
        let place = if let Some((_, place)) = moved.iter().find(|it| it.0.as_bytes() == name) {
            section.sh_addr.set(LE, layout.address_of(place.start));
            place.clone()
        } else if index == names_index {
            append(out, 1, &names)
        } else if name == SFRAME.as_bytes() || !is_loaded(section) && is_stale(name) {
            *section = inactive;
            continue;
        } else if is_loaded(section) || section.sh_type(LE) == elf::SHT_NOBITS {
            continue;
        } else {
            let bytes = section.data(LE, patched)?;
            copied += bytes.len();
            ensure!(
                copied <= patched.len(),
                "corrupt ELF file: sections overlap"
            );
            append(out, section.sh_addralign(LE).clamp(1, PAGE), bytes)
        };
        section.sh_offset.set(LE, place.start);
        section.sh_size.set(LE, place.end - place.start);
    }
    Ok(new)
}
