//! The headers of Linux and musl.

use crate::files;
use crate::sources::{LINUX_VERSION_FILE, Sources};
use crate::workshop::Workshop;
use anyhow::Result;
use hauberk_recipe::tools::{self, Tool};
use hauberk_recipe::tree::Tree;

pub fn install(workshop: &Workshop, sources: &Sources) -> Result<()> {
    let (processor, include) = (
        workshop.toolchain.processor,
        workshop.root.join("usr/include"),
    );
    let mut linux = sources.linux.tree();
    if !linux.join(LINUX_VERSION_FILE).exists() {
        tools::require(&[Tool("cc", "gcc")])?;
        // `headers_install` would only copy them, and needs rsync for that.
        let tree = workshop.unpack(&sources.linux)?;
        let arch = format!("ARCH={}", processor.linux_name);
        workshop.run(
            workshop
                .command("make", &tree)
                .args([&arch, "HOSTCC=cc", "headers"]),
        )?;
        linux = tree.join("usr/include");
    }
    for (file, name) in Tree::list(&linux, |_| false)?.files() {
        if name.extension().is_some_and(|it| it == "h") {
            files::copy_file(file, &include.join(name))?;
        }
    }

    let tree = workshop.unpack(&sources.musl)?;
    let arch = format!("ARCH={}", processor.name);
    let arguments = [&arch, "prefix=/usr", "DESTDIR=../root", "install-headers"];
    workshop.make("make", &tree, &arguments)
}
