//! The protections and presets that a command line can name.

use anyhow::{Result, bail, ensure};

pub const BASELINE: &str = "baseline";
pub const RETURNS: &str = "returns";
pub const POINTERS: &str = "pointers";
pub const JITTER: &str = "jitter";
pub const ZERO: &str = "zero";
pub const COOKIES: &str = "cookies";

struct Protection {
    name: &'static str,
    /// Besides `max`, which holds all.
    presets: &'static [&'static str],
    built: bool,
}

#[rustfmt::skip]
const PROTECTIONS: [Protection; 7] = [
    Protection { name: BASELINE,    presets: &["light", "default"], built: true },
    Protection { name: RETURNS,     presets: &["default"],          built: true },
    Protection { name: POINTERS,    presets: &["default"],          built: true },
    Protection { name: JITTER,      presets: &[],                   built: true },
    Protection { name: ZERO,        presets: &["light", "default"], built: true },
    Protection { name: COOKIES,     presets: &["light"],            built: true },
    Protection { name: "diversify", presets: &[],                   built: false },
];

const PRESETS: [&str; 4] = ["none", "light", "default", "max"];

impl Protection {
    fn is_named_by(&self, name: &str) -> bool {
        name == self.name || name == "max" || self.presets.contains(&name)
    }
}

/// A set of protections that are built.
#[derive(Default)]
pub struct Protections([bool; PROTECTIONS.len()]);

impl Protections {
    /// Adds a protection or a preset. `none` starts afresh.
    pub fn add(&mut self, name: &str) -> Result<()> {
        ensure!(
            PROTECTIONS.iter().all(|p| p.built || p.name != name),
            "the protection '{name}' is not in this version; choose from {}",
            choices()
        );
        if name == "none" {
            *self = Self::default();
        }
        self.set(name, true)
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        self.set(name, false)
    }

    fn set(&mut self, name: &str, on: bool) -> Result<()> {
        let known = || PROTECTIONS.iter().map(|p| p.name).chain(PRESETS);
        if !known().any(|known| known == name) {
            match nearest(name, known()) {
                Some(near) => bail!("unknown protection '{name}'; did you mean '{near}'?"),
                None => bail!("unknown protection '{name}'; choose from {}", choices()),
            }
        }
        for (member, protection) in self.0.iter_mut().zip(&PROTECTIONS) {
            if protection.built && protection.is_named_by(name) {
                *member = on;
            }
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let members = PROTECTIONS.iter().zip(self.0);
        members.filter_map(|(protection, member)| member.then_some(protection.name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|member| member == name)
    }

    pub fn is_empty(&self) -> bool {
        self.names().next().is_none()
    }
}

fn choices() -> String {
    let built = PROTECTIONS.iter().filter(|p| p.built).map(|p| p.name);
    built.chain(PRESETS).collect::<Vec<_>>().join(", ")
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_EDITS: usize = 2;
    let (edits, candidate) = candidates
        .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate))
        .min()?;
    (edits <= MAX_EDITS).then_some(candidate)
}
