//! A quilt series. It is only ever applied to copies of the files that it touches.

use crate::kit::read;
use crate::tools::{self, PATCH};
use anyhow::{Context, Result, bail};
use hauberk_host::files::{self, TempDir};
use hauberk_host::process::{self, Bounds};
use hauberk_recipe::cache::Key;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Series {
    pub patches: Vec<Patch>,
}

pub struct Patch {
    /// As the file `series` has it: `TOPIC/NAME.patch`.
    pub name: String,
    text: String,
}

impl Series {
    pub fn read(folder: &Path) -> Result<Self> {
        let list = read(&folder.join("series"))?;
        let names = list.lines().map(str::trim);
        let patches = names
            .filter(|name| !name.is_empty() && !name.starts_with('#'))
            .map(|name| {
                let (name, text) = (name.to_owned(), read(&folder.join(name))?);
                Ok(Patch { name, text })
            });
        let patches = patches.collect::<Result<_>>()?;
        Ok(Self { patches })
    }

    /// Keeps the patches that are in one of the folders `topics`.
    pub fn only(mut self, topics: &[String]) -> Result<Self> {
        let is_in = |patch: &Patch, topic: &String| Path::new(&patch.name).starts_with(topic);
        for topic in topics {
            if !self.patches.iter().any(|patch| is_in(patch, topic)) {
                bail!("the series has no patch in {topic}/");
            }
        }
        self.patches
            .retain(|patch| topics.iter().any(|topic| is_in(patch, topic)));
        Ok(self)
    }

    pub fn digest(&self) -> Key {
        Key::default().with_all(self.patches.iter().map(|patch| &patch.text))
    }

    /// The files that are changed, added or removed, relative to the tree.
    pub fn files(&self) -> Result<BTreeSet<PathBuf>> {
        let mut files = BTreeSet::new();
        for patch in &self.patches {
            for file in patch.text.lines().filter_map(file_in_header) {
                let mut parts = file.components();
                if !parts.all(|part| matches!(part, Component::Normal(_))) {
                    bail!("{} leaves the tree: {}", patch.name, file.display());
                }
                files.insert(file.to_owned());
            }
        }
        Ok(files)
    }

    /// A folder with [`Self::files`] as they are after the series. `tree` is only read.
    pub fn stage(&self, tree: &Path) -> Result<TempDir> {
        self.apply_to_copy(tree, self.patches.iter(), &[])
    }

    pub fn is_applied_to(&self, tree: &Path) -> bool {
        let backwards = self.patches.iter().rev();
        self.apply_to_copy(tree, backwards, &["--reverse"]).is_ok()
    }

    fn apply_to_copy<'a>(
        &self,
        tree: &Path,
        patches: impl Iterator<Item = &'a Patch>,
        options: &[&str],
    ) -> Result<TempDir> {
        tools::require([&PATCH])?;
        let copy = files::temporary_folder()?;
        for file in self.files()? {
            let (from, to) = (tree.join(&file), copy.path().join(&file));
            if from.exists() {
                create_parent(&to)?;
                fs::copy(&from, to).with_context(|| format!("cannot read {}", from.display()))?;
            }
        }
        for patch in patches {
            let input = files::temporary_file_in(copy.path())?;
            fs::write(&input, &patch.text)?;
            // With fuzz, a hook could land in the wrong place of the entry code.
            let mut command = Command::new(PATCH.0);
            command.args(["--strip=1", "--fuzz=0", "--force", "--reject-file=-"]);
            command.args(options).arg("--input").arg(input.path());
            let finished = process::run(command.current_dir(&copy), Bounds::time(TIME_LIMIT))?;
            if !finished.succeeded() {
                bail!("{} does not apply{}", patch.name, finished.log());
            }
        }
        Ok(copy)
    }
}

fn file_in_header(line: &str) -> Option<&Path> {
    let rest = line
        .strip_prefix("--- a/")
        .or(line.strip_prefix("+++ b/"))?;
    rest.split('\t').next().map(Path::new)
}

pub fn create_parent(file: &Path) -> Result<()> {
    let parent = file.parent().context("a file has no folder")?;
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))
}
