//! The files that say what a sysroot is, and how to build with it. None holds a path of this machine.

use crate::files;
use crate::sources::Sources;
use crate::toolchain::Toolchain;
use anyhow::Result;
use hauberk_driver::sysroot::{self, FORMAT, RECORD, TARGET};
use hauberk_driver::toolchain::LLVM_VERSION;
use hauberk_recipe::compiler::with_full_path;
use std::path::Path;

/// Each template of `share/hauberk/sysroot/files`, and its place in a sysroot.
const TEMPLATES: [(&str, &str); 6] = [
    ("toolchain.cmake", "toolchain.cmake"),
    ("meson.ini", "meson.ini"),
    ("cc", "tools/@TARGET@-cc"),
    ("c++", "tools/@TARGET@-c++"),
    ("pkg-config", "tools/@TARGET@-pkg-config"),
    ("run", "tools/@TARGET@-run"),
];

pub fn write(root: &Path, toolchain: &Toolchain, sources: &Sources) -> Result<()> {
    // The programs of a plain sysroot are the controls, and so are plain too.
    let flags = toolchain.preset.as_ref().map_or(" -fhauberk=none", |_| "");
    let values = [
        ("@TARGET@", toolchain.triple()),
        ("@PROCESSOR@", toolchain.processor.name.into()),
        ("@LLVM@", LLVM_VERSION.to_string()),
        (" @FLAGS@", flags.into()),
    ];
    let fill =
        |text: String| (values.iter()).fold(text, |text, (name, value)| text.replace(name, value));
    for (template, place) in TEMPLATES {
        let text = fill(files::read(&toolchain.kit.join("files").join(template))?);
        let mode = match text.starts_with("#!") {
            true => files::EXECUTABLE,
            false => files::READABLE,
        };
        files::write(&root.join(fill(place.into())), text, mode)?;
    }
    files::write(
        &root.join(RECORD),
        record(toolchain, sources)?,
        files::READABLE,
    )
}

fn record(toolchain: &Toolchain, sources: &Sources) -> Result<String> {
    let mut lines = vec![(TARGET, toolchain.triple())];
    match &toolchain.preset {
        Some(preset) => lines.extend([
            ("preset", preset.clone()),
            (FORMAT, sysroot::format().into()),
            ("hauberk", env!("CARGO_PKG_VERSION").into()),
        ]),
        None => lines.push(("preset", "plain clang".into())),
    }
    if !toolchain.users_flags.is_empty() {
        let flags: Result<Vec<_>> = toolchain
            .users_flags
            .iter()
            .map(|it| recorded(it))
            .collect();
        lines.push(("flags", flags?.join(" ")));
    }
    lines.push(("clang", toolchain.clang_version.clone()));
    lines
        .extend((sources.all()).map(|it| (it.name, format!("{}, from {}", it.version, it.origin))));
    Ok(String::from_iter(
        lines
            .iter()
            .map(|(name, value)| format!("{name}: {value}\n")),
    ))
}

/// A flag without the folder of its file, and without a seed, since the sysroot may be shipped.
fn recorded(flag: &str) -> Result<String> {
    let option = flag.split('=').next().unwrap_or_default();
    Ok(match with_full_path(flag)? {
        Some((_, file)) => format!(
            "{option}={}",
            file.file_name().unwrap_or_default().to_string_lossy()
        ),
        None if option == "-fhauberk-seed" => format!("{option}=(secret)"),
        None => hauberk_recipe::printable(flag),
    })
}
