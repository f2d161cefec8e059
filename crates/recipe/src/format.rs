//! The recipe file, version 1.

mod values;

pub use values::{Adjustment, Binary, Package, Pattern, Source, SourceName};

use crate::compiler::parts_of;
use crate::document::Document;
use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer};
use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;
use toml::Spanned;

const VERSION: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    #[serde(rename = "version")]
    _version: i64,
    /// The file's name without its ending, unless the recipe says otherwise.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    needs: Vec<Package>,
    pub source: Source,
    pub build: BuildStep,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default, rename = "variant")]
    variants: BTreeMap<String, Adjustment>,
    #[serde(default, rename = "test")]
    tests: Vec<Spanned<Test>>,
    #[serde(default, rename = "workload")]
    workloads: Vec<Spanned<Workload>>,
    /// The absolute path of the folder that holds the recipe.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The real paths of files that the caller writes, which are no part of a source folder.
    #[serde(skip)]
    pub results: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct BuildStep {
    pub run: String,
    #[serde(default)]
    pub binaries: Vec<Binary>,
    /// The text of an ignore list, which only Hauberk's variants get.
    pub ignorelist: Option<String>,
    /// The binaries hold functions that no compiler made, which the audit is to pass over.
    #[serde(default)]
    pub has_assembly: bool,
    /// The packages of the libraries that a build for another processor links.
    #[serde(default)]
    pub cross_libraries: Vec<Package>,
    /// The recipes of the libraries that a build on a sysroot links.
    #[serde(default)]
    pub sysroot_libraries: Vec<PathBuf>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    #[serde(rename = "build-seconds", deserialize_with = "seconds")]
    pub build_time: Duration,
    #[serde(rename = "test-seconds", deserialize_with = "seconds")]
    pub test_time: Duration,
    #[serde(rename = "run-seconds", deserialize_with = "seconds")]
    pub run_time: Duration,
    #[serde(rename = "memory-mib", deserialize_with = "mebibytes")]
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            build_time: Duration::from_secs(1800),
            test_time: Duration::from_secs(600),
            run_time: Duration::from_secs(120),
            memory_bytes: 4 << 30,
        }
    }
}

fn seconds<'de, D: Deserializer<'de>>(value: D) -> Result<Duration, D::Error> {
    NonZeroU32::deserialize(value).map(|count| Duration::from_secs(count.get().into()))
}

fn mebibytes<'de, D: Deserializer<'de>>(value: D) -> Result<u64, D::Error> {
    NonZeroU32::deserialize(value).map(|count| u64::from(count.get()) << 20)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Test {
    pub name: String,
    pub run: String,
    pub server: Option<String>,
    /// What the test itself builds, to be audited along with the program.
    #[serde(default)]
    pub binaries: Vec<Binary>,
    /// The standard output must equal that of the plain build.
    #[serde(default)]
    pub same_output: bool,
    /// Finds the names of failed cases. Those that fail with plain clang too are excused.
    pub failures: Option<Pattern>,
    /// Finds the line that shows that the suite ran to its end.
    pub finished: Option<Pattern>,
    /// It cannot run in a build for another processor, or on a sysroot.
    #[serde(default)]
    pub native_only: bool,
    #[serde(default)]
    pub sysroot_only: bool,
}

#[derive(Deserialize, Default, Clone)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    pub name: String,
    pub run: String,
    pub server: Option<String>,
    /// Finds how many requests `run` made. The server's costs are divided by it.
    pub requests: Option<Pattern>,
    /// Finds output that shows a run to have failed, whatever its exit status.
    pub reject: Option<Pattern>,
    pub metric: Option<Metric>,
    /// It stands for one workload for each of these numbers.
    sweep: Option<Vec<i64>>,
}

/// A figure that a workload prints itself.
#[derive(Deserialize, Clone)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Metric {
    pub pattern: Pattern,
    pub unit: String,
    #[serde(default)]
    pub higher_is_better: bool,
}

impl Recipe {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {shown}"))?;
        let document = Document::new(shown, "recipe", &bytes)?;
        let mut recipe: Self = document.parse(VERSION)?;
        check_tables(&document, &recipe.tests, |it| (&it.name, it.conflict()))?;
        recipe.workloads = recipe.workloads.iter().flat_map(Workload::points).collect();
        check_tables(&document, &recipe.workloads, |it| (&it.name, it.conflict()))?;

        recipe.folder = path.canonicalize()?;
        recipe.folder.pop();
        if let Source::Folder(source) = &recipe.source {
            let place = document.place(source.span().start);
            let name = source.get_ref().display();
            std::fs::read_dir(recipe.folder.join(source.get_ref()))
                .with_context(|| format!("{place}: cannot read the source folder {name}"))?;
        }
        if recipe.name.is_empty() {
            let stem = path.file_stem().unwrap_or_default();
            recipe.name = stem.to_string_lossy().into();
        }
        Ok(recipe)
    }

    /// The Debian packages that fetching, building and running take.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        let to_fetch = (!matches!(self.source, Source::Folder(_))).then_some("dpkg-dev");
        self.needs
            .iter()
            .map(|package| package.0.as_str())
            .chain(to_fetch)
    }

    /// The flags that the program needs in this variant, after the variant's own.
    pub fn flags_for(&self, variant: &str) -> Vec<String> {
        let flags = self.adjustments(variant).flat_map(|it| match it {
            Adjustment::Flags(flags) => &flags[..],
            Adjustment::Unusable(_) => &[],
        });
        let folder = self.folder.to_string_lossy();
        let expand = |flag: &String| flag.replace("$RECIPE_DIR", &folder);
        flags.map(expand).collect()
    }

    /// Why the program cannot be built or run in this variant.
    pub fn objection_to(&self, variant: &str) -> Option<&str> {
        self.adjustments(variant).find_map(|it| match it {
            Adjustment::Unusable(reason) => Some(reason.as_str()),
            Adjustment::Flags(_) => None,
        })
    }

    /// The variant's own table, or else those of its parts.
    fn adjustments(&self, variant: &str) -> impl Iterator<Item = &Adjustment> {
        let table = |name| self.variants.get(name);
        let parts = || parts_of(variant).into_iter().filter_map(table).collect();
        table(variant)
            .map_or_else(parts, |own| vec![own])
            .into_iter()
    }

    /// For a variant without a table, one whose name looks like a slip for it.
    pub fn near_miss_for(&self, variant: &str) -> Option<&str> {
        let is_near = |name: &&str| strsim::osa_distance(&name.to_lowercase(), variant) <= 2;
        let near = self.variants.keys().map(String::as_str).find(is_near);
        near.filter(|_| !self.variants.contains_key(variant))
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().map(Spanned::get_ref)
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Workload> {
        self.workloads.iter().map(Spanned::get_ref)
    }
}

impl Test {
    fn conflict(&self) -> Option<&'static str> {
        (self.failures.is_some() && self.finished.is_none())
            .then_some("`failures` needs `finished`, or a crash would look like a pass")
    }
}

impl Workload {
    /// One that only runs a script.
    pub fn script(name: &str, run: &str) -> Self {
        Self {
            name: name.to_owned(),
            run: run.to_owned(),
            ..Self::default()
        }
    }

    /// Whether this is its name, or that of its sweep.
    pub fn answers_to(&self, name: &str) -> bool {
        let sweep = self.sweep.as_ref().and(self.name.rsplit_once('/'));
        self.name == name || sweep.is_some_and(|(sweep, _)| sweep == name)
    }

    /// Itself, or the points of its sweep.
    fn points(table: &Spanned<Self>) -> Vec<Spanned<Self>> {
        let workload = table.get_ref();
        let Some(numbers @ [_, ..]) = workload.sweep.as_deref() else {
            return vec![table.clone()];
        };
        let point = |number| {
            let script = |script: &String| format!("export SWEEP={number}; {script}");
            let point = Self {
                name: format!("{}/{number}", workload.name),
                run: script(&workload.run),
                server: workload.server.as_ref().map(script),
                ..workload.clone()
            };
            Spanned::new(table.span(), point)
        };
        numbers.iter().map(point).collect()
    }

    fn conflict(&self) -> Option<&'static str> {
        if self.sweep.as_ref().is_some_and(Vec::is_empty) {
            return Some("`sweep` needs at least one number");
        }
        (self.requests.is_some() && self.server.is_none()).then_some("`requests` needs a `server`")
    }
}

/// Checks what no single key shows. `examine` gives a table's name, and any conflict in it.
fn check_tables<T>(
    document: &Document,
    tables: &[Spanned<T>],
    examine: fn(&T) -> (&str, Option<&str>),
) -> Result<()> {
    let mut names = HashSet::new();
    for table in tables {
        let message = match examine(table.get_ref()) {
            // A sweep has added `/` and a number.
            (name, _) if name.split('/').next() == Some("") => {
                "give this table a name that is not empty"
            }
            (name, _) if !names.insert(name) => &format!("the name `{name}` is taken"),
            (_, Some(conflict)) => conflict,
            (_, None) => continue,
        };
        return Err(document.fault(table.span().start, message));
    }
    Ok(())
}
