//! Protects the assembly of musl and of LLVM's libraries, without a copy of it (docs/sysroot.md).
//!
//! Each source is rewritten in the tree that is being built. `rewrite` gives every routine a function
//! record, which asks the audit for a proof, and adds the check of a compiled leaf where the
//! processor's [`Recipe`] says so. A routine that a later release adds gets a record too. If it then
//! needs a check, the audit fails it.

mod aarch64;
mod rewrite;
mod x86_64;

use crate::files;
use crate::workshop::Workshop;
use anyhow::Result;
use hauberk_elf::Protection;
use hauberk_recipe::tree::Tree;
use std::fs;
use std::path::Path;

/// This folder's code, for the key of the cache.
pub const CODE: [&str; 4] = [
    include_str!("mod.rs"),
    include_str!("rewrite.rs"),
    include_str!("aarch64/mod.rs"),
    include_str!("x86_64/mod.rs"),
];

/// The unwinder has one file for all processors.
const UNWINDER: [&str; 2] = [
    "libunwind/src/UnwindRegistersSave.S",
    "libunwind/src/UnwindRegistersRestore.S",
];

/// What is done with one processor's sources, which are named without their folders.
struct Recipe {
    /// These are removed, so that musl takes its portable C.
    portable: &'static [&'static str],
    /// In these, a return address lies in memory while the routine stores, loops or waits.
    checked: &'static [(&'static [&'static str], Check)],
    /// Those of the builtins, in the processor's folder.
    builtins: &'static [&'static str],
    trap: &'static str,
}

/// The instructions of a leaf's check (docs/formats.md).
struct Check {
    hold: &'static str,
    compare: &'static str,
    /// These two take a label and the runtime's report.
    branch_if_changed: &'static str,
    call: &'static str,
    /// Instructions that must not stay, each with what takes its place.
    replaced: &'static [(&'static str, &'static str)],
    /// The words for a return, and for a jump that may be a tail call.
    exits: [&'static str; 2],
}

pub fn protect_musl(workshop: &Workshop, tree: &Path) -> Result<()> {
    let arch = workshop.toolchain.processor.name;
    let sources = Tree::list(&tree.join("src"), |_| false)?;
    let is_assembly = |file: &&Path| {
        file.extension().is_some_and(|it| it == "s" || it == "S")
            && file.parent().is_some_and(|it| it.ends_with(arch))
    };
    let files = sources.files().map(|(file, _)| file);
    protect(workshop, files.filter(is_assembly), true)
}

pub fn protect_llvm(workshop: &Workshop, tree: &Path, builtins: &str) -> Result<()> {
    let folder = tree.join(builtins).join(workshop.toolchain.processor.name);
    let builtins = recipe(workshop).builtins.iter().map(|it| folder.join(it));
    let unwinder = UNWINDER.map(|it| tree.join(it)).into();
    // As their C files, the builtins' routines have no type graph.
    for (mut files, has_graph) in [(Vec::from_iter(builtins), false), (unwinder, true)] {
        files.retain(|it| it.exists());
        protect(workshop, files.iter().map(AsRef::as_ref), has_graph)?;
    }
    Ok(())
}

fn recipe(workshop: &Workshop) -> &'static Recipe {
    match workshop.toolchain.processor.name {
        "x86_64" => &x86_64::RECIPE,
        _ => &aarch64::RECIPE,
    }
}

fn protect<'a>(
    workshop: &Workshop,
    sources: impl Iterator<Item = &'a Path>,
    has_graph: bool,
) -> Result<()> {
    if workshop.toolchain.preset.is_none() {
        return Ok(());
    }
    let (recipe, on) = (recipe(workshop), &workshop.toolchain.protections);
    for source in sources {
        let is_among = |names: &[&str]| names.iter().any(|it| source.ends_with(it));
        if is_among(recipe.portable) {
            fs::remove_file(source)?;
            continue;
        }
        let check = recipe.checked.iter().find(|(names, _)| is_among(names));
        let check = check.filter(|_| on.contains(&Protection::Returns));
        let text = files::read(source)?;
        let text = rewrite::rewrite(&text, on, recipe.trap, check.map(|it| &it.1), has_graph);
        files::write(source, text, files::READABLE)?;
    }
    Ok(())
}
