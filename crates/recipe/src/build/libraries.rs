//! The libraries that a build links, where this machine's do not fit it.

use super::{INSTALLED, Program};
use crate::cache::Entry;
use crate::compiler::Compiler;
use crate::{Progress, Recipe};
use anyhow::{Result, ensure};

#[derive(Default)]
pub(super) struct Libraries {
    /// What lets the compiler, the linker and the loader find them.
    pub flags: Vec<String>,
    /// Keeps those that were built in the cache.
    builds: Vec<Entry>,
}

impl Program<'_> {
    /// For a sysroot they are built from source. For another processor they are Debian's.
    pub(super) fn libraries(&self, compiler: &Compiler, progress: Progress) -> Result<Libraries> {
        let mut libraries = Libraries::default();
        let packages = &self.recipe.build.cross_libraries;
        if compiler.sysroot.is_some() {
            for path in &self.recipe.build.sysroot_libraries {
                let recipe = Recipe::read(&self.recipe.folder.join(path))?;
                let program = Program::fetch(&recipe, self.cache, progress)?;
                let entry = program.entry(compiler, &libraries.flags, &[], progress)?;
                libraries.add(&recipe, entry)?;
            }
        } else if let Some(target) = compiler.cross.filter(|_| !packages.is_empty()) {
            libraries.flags = target.fetch(self.cache, packages, progress)?.flags();
        }
        Ok(libraries)
    }
}

impl Libraries {
    fn add(&mut self, recipe: &Recipe, entry: Entry) -> Result<()> {
        let prefix = entry.path.join(INSTALLED);
        ensure!(
            prefix.is_dir(),
            "the library {} installed nothing; its `build.run` must install into $HAUBERK_PREFIX",
            recipe.name
        );
        let prefix = prefix.display();
        self.flags.extend([
            format!("-isystem{prefix}/include"),
            format!("-L{prefix}/lib"),
            format!("-Wl,-rpath,{prefix}/lib"),
        ]);
        self.builds.push(entry);
        Ok(())
    }
}
