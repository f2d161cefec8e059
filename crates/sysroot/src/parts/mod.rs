//! The parts of a sysroot, and what each is made from. Each is an entry of the cache.

mod headers;
mod llvm;
mod musl;

use crate::Observer;
use crate::sources::Sources;
use crate::toolchain::Toolchain;
use crate::workshop::{LOG, ROOT, Workshop};
use anyhow::{Context, Result};
use hauberk_host::process::check_interrupt;
use hauberk_recipe::cache::{Cache, Entry, Key};
use hauberk_recipe::tree::Tree;
use std::path::PathBuf;

pub struct Part {
    entry: Entry,
    key: Key,
}

struct Plan<'a> {
    slot: &'a str,
    title: &'a str,
    /// Whose source it compiles, and our folder for that.
    project: &'a str,
    /// The parts that its compilers see.
    earlier: &'a [&'a Part],
    /// Whether it links the runtime in.
    links: bool,
    build: fn(&Workshop, &Sources) -> Result<()>,
}

impl Part {
    /// Its files, as they lie in a sysroot.
    pub fn root(&self) -> PathBuf {
        self.entry.path.join(ROOT)
    }

    pub fn log(&self) -> PathBuf {
        self.entry.path.join(LOG)
    }
}

pub fn build(
    cache: &Cache,
    toolchain: &Toolchain,
    sources: &Sources,
    observer: &dyn Observer,
) -> Result<Vec<Part>> {
    let flags = Key::default()
        .with_all(toolchain.flags())
        .with_all(&toolchain.users_flags);
    let make = |plan: Plan| {
        let mut key = (toolchain.compiling.clone().with(flags.hex()))
            .with_all(sources.all().map(|it| &it.digest))
            .with_all(plan.earlier.iter().map(|it| it.key.hex()));
        let ours = toolchain.kit.join(plan.project);
        if ours.exists() {
            key = key.with(Tree::list(&ours, |_| false)?.digest()?.hex());
        }
        if plan.links {
            key = key.with(toolchain.linking.hex());
        }
        let slot = format!("{}-{}-{}", plan.slot, toolchain.processor.name, flags.hex());
        let mut is_cached = true;
        let entry = cache.entry("sysroot", &slot, &key, |folder| {
            is_cached = false;
            observer.step(&format!("building {}", plan.title));
            let workshop = Workshop::enter(folder, toolchain, observer)?;
            let earlier = Vec::from_iter(plan.earlier.iter().map(|it| it.root()));
            workshop.equip(plan.project, &earlier)?;
            (plan.build)(&workshop, sources)?;
            workshop.leave()
        });
        check_interrupt()?;
        let entry = entry.with_context(|| format!("cannot build {}", plan.title))?;
        if is_cached {
            observer.step(&format!("the cache has {}", plan.title));
        }
        anyhow::Ok(Part { entry, key })
    };

    let headers = make(Plan {
        slot: "headers",
        title: "the headers",
        project: "linux",
        earlier: &[],
        links: false,
        build: headers::install,
    })?;
    let builtins = make(Plan {
        slot: "builtins",
        title: "the builtins",
        project: "llvm",
        earlier: &[&headers],
        links: false,
        build: llvm::builtins,
    })?;
    let musl = make(Plan {
        slot: "musl",
        title: "musl",
        project: "musl",
        earlier: &[&headers, &builtins],
        links: true,
        build: musl::build,
    })?;
    let archives = make(Plan {
        slot: "c++",
        title: "the C++ libraries",
        project: "llvm",
        earlier: &[&headers],
        links: false,
        build: llvm::archives,
    })?;
    let shared = make(Plan {
        slot: "shared",
        title: "the shared C++ libraries",
        project: "llvm",
        earlier: &[&builtins, &musl, &archives],
        links: true,
        build: llvm::shared_libraries,
    })?;
    Ok(vec![headers, builtins, musl, archives, shared])
}
