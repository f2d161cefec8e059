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

pub const ALL: [&str; 7] = [
    BASELINE, RETURNS, POINTERS, JITTER, ZERO, COOKIES, DIVERSIFY,
];

const PRESETS: [(&str, &[&str]); 4] = [
    ("none", &[]),
    ("light", &[BASELINE, ZERO, COOKIES]),
    ("default", &[BASELINE, RETURNS, POINTERS, ZERO]),
    ("max", &ALL),
];

/// A set of protections.
#[derive(Default)]
pub struct Protections {
    chosen: Vec<&'static str>,
    removed: Vec<&'static str>,
}

impl Protections {
    /// Adds a protection or a preset. `none` starts afresh.
    pub fn add(&mut self, name: &str) -> Result<()> {
        if name == "none" {
            *self = Self::default();
        }
        self.chosen.extend(members(name)?);
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        let members = members(name)?;
        self.chosen.retain(|it| !members.contains(it));
        self.removed.extend(members);
        Ok(())
    }

    /// In one order, however the flags spell them.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        ALL.into_iter().filter(|name| self.has(name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.chosen.contains(&name)
    }

    /// Whether the build has turned it on or off. If not, `baseline` puts clang's own kind in its place.
    pub fn names_at_all(&self, name: &str) -> bool {
        self.has(name) || self.removed.contains(&name)
    }

    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }
}

fn members(name: &str) -> Result<Vec<&'static str>> {
    let known = ALL.into_iter().chain(PRESETS.map(|(preset, _)| preset));
    let name = choose(name, known, &format!("unknown protection '{name}'"))?;
    let preset = PRESETS.iter().find(|(preset, _)| *preset == name);
    Ok(preset.map_or(vec![name], |(_, members)| members.to_vec()))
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
