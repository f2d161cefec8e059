//! The protections and presets that a command line can name.

use anyhow::{Result, bail};
use hauberk_elf::abi;

pub const BASELINE: &str = abi::Protection::Baseline.name();
pub const RETURNS: &str = abi::Protection::Returns.name();
pub const POINTERS: &str = abi::Protection::Pointers.name();
pub const JITTER: &str = abi::Protection::Jitter.name();
pub const ZERO: &str = abi::Protection::Zero.name();
pub const COOKIES: &str = abi::Protection::Cookies.name();
pub const DIVERSIFY: &str = abi::Protection::Diversify.name();

/// The protections that need the runtime and its key.
pub const KEYED: &[&str] = &[RETURNS, POINTERS, JITTER];

struct Protection {
    name: &'static str,
    /// Besides `max`, which holds all.
    presets: &'static [&'static str],
}

#[rustfmt::skip]
const PROTECTIONS: [Protection; 7] = [
    Protection { name: BASELINE,  presets: &["light", "default"] },
    Protection { name: RETURNS,   presets: &["default"] },
    Protection { name: POINTERS,  presets: &["default"] },
    Protection { name: JITTER,    presets: &[] },
    Protection { name: ZERO,      presets: &["light", "default"] },
    Protection { name: COOKIES,   presets: &["light"] },
    Protection { name: DIVERSIFY, presets: &[] },
];

const PRESETS: [&str; 4] = ["none", "light", "default", "max"];

impl Protection {
    fn is_named_by(&self, name: &str) -> bool {
        name == self.name || name == "max" || self.presets.contains(&name)
    }
}

/// A set of protections.
#[derive(Default)]
pub struct Protections([bool; PROTECTIONS.len()]);

impl Protections {
    /// Adds a protection or a preset. `none` starts afresh.
    pub fn add(&mut self, name: &str) -> Result<()> {
        if name == "none" {
            *self = Self::default();
        }
        self.set(name, true)
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        self.set(name, false)
    }

    fn set(&mut self, name: &str, on: bool) -> Result<()> {
        let known = PROTECTIONS.iter().map(|p| p.name).chain(PRESETS);
        choose(name, known, &format!("unknown protection '{name}'"))?;
        for (member, protection) in self.0.iter_mut().zip(&PROTECTIONS) {
            if protection.is_named_by(name) {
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

/// `word`, if it is one of the `known`. The error starts with `complaint`.
pub fn choose<'a>(
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
    complaint: &str,
) -> Result<&'a str> {
    let known = Vec::from_iter(known);
    match nearest(word, known.iter().copied()) {
        Some(same) if same == word => Ok(same),
        Some(near) => bail!("{complaint}; did you mean '{near}'?"),
        None => bail!("{complaint}; choose from {}", known.join(", ")),
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_EDITS: usize = 2;
    let (edits, candidate) = candidates
        .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate))
        .min()?;
    (edits <= MAX_EDITS).then_some(candidate)
}
