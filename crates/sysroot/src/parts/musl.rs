//! musl, by its own configure script and Makefile.

use crate::sources::Sources;
use crate::workshop::Workshop;
use crate::{assembly, files};
use anyhow::Result;
use std::path::Path;

pub fn build(workshop: &Workshop, sources: &Sources) -> Result<()> {
    let toolchain = workshop.toolchain;
    let (arch, tree) = (toolchain.processor.name, workshop.unpack(&sources.musl)?);
    // musl takes DIR/ARCH/NAME in the place of DIR/NAME.
    workshop.overlay("musl/generic", &tree, |name| {
        match name.extension().is_some_and(|it| it == "h") {
            true => name.to_owned(),
            false => name
                .with_file_name(arch)
                .join(name.file_name().unwrap_or_default()),
        }
    })?;
    workshop.overlay(&format!("musl/{arch}"), &tree, Path::to_owned)?;
    assembly::protect_musl(workshop, &tree)?;

    let mut configure = workshop.command("sh", &tree);
    configure.args(["./configure", &format!("--target={}", toolchain.triple())]);
    configure.args(["--prefix=/usr", "--syslibdir=/lib", "--disable-wrapper"]);
    configure.args([
        "CC=../bin/cc",
        "AR=../bin/ar",
        "RANLIB=../bin/ranlib",
        "LIBCC=-lgcc",
    ]);
    workshop.run(&mut configure)?;
    let settings = tree.join("config.mak");
    let ours = files::read(&toolchain.kit.join("musl/config.mak"))?;
    files::write(&settings, files::read(&settings)? + &ours, files::READABLE)?;

    let hardened = toolchain
        .preset
        .as_ref()
        .map_or("HARDENED=", |_| "HARDENED=yes");
    let start_flags = format!("START_FLAGS={}", toolchain.flags_against_graph());
    workshop.make(
        "make",
        &tree,
        &[hardened, &start_flags, "DESTDIR=../root", "install-libs"],
    )?;
    // musl's own link has an absolute target, and so leads out of the sysroot.
    let loader = format!("lib/ld-musl-{arch}.so.1");
    files::link(&workshop.root.join(loader), "../usr/lib/libc.so")?;
    let licence = workshop.root.join("usr/share/licenses/musl/COPYRIGHT");
    files::copy_file(&tree.join("COPYRIGHT"), &licence)
}
