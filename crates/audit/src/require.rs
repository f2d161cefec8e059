//! What `--require` asks for.

use crate::baseline::{CANARY, FORTIFY, NX, PIE, RELRO, STACK_CLASH};
use crate::report::{Report, Verdict};
use anyhow::{Error, Result, bail};
use std::str::FromStr;

const BASELINE: &str = "baseline";
const RETURNS: &str = "returns";
const POINTERS: &str = "pointers";
pub const JITTER: &str = "jitter";
pub const ZERO: &str = "zero";
pub const COOKIES: &str = "cookies";
pub const DIVERSIFY: &str = "diversify";
const CHECKS: [&str; 13] = [
    BASELINE,
    RETURNS,
    POINTERS,
    JITTER,
    ZERO,
    COOKIES,
    DIVERSIFY,
    PIE,
    RELRO,
    NX,
    CANARY,
    STACK_CLASH,
    FORTIFY,
];

const PRESETS: [(&str, &[&str]); 4] = [
    ("none", &[]),
    ("light", &[BASELINE, ZERO, COOKIES]),
    ("default", &[BASELINE, RETURNS, POINTERS, ZERO]),
    (
        "max",
        &[
            BASELINE, RETURNS, POINTERS, JITTER, ZERO, COOKIES, DIVERSIFY,
        ],
    ),
];

/// A protection, a part of `baseline`, or a preset.
#[derive(Clone, Debug)]
pub struct Requirement(Vec<&'static str>);

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if let Some(check) = CHECKS.into_iter().find(|check| *check == name) {
            return Ok(Self(vec![check]));
        }
        if let Some((_, checks)) = PRESETS.into_iter().find(|(preset, _)| *preset == name) {
            return Ok(Self(checks.to_vec()));
        }
        let presets = PRESETS.map(|(preset, _)| preset);
        bail!(
            "choose from {}, or the presets {}",
            CHECKS.join(", "),
            presets.join(", ")
        )
    }
}

impl Report {
    /// The required checks whose verdict is neither "yes" nor "not needed".
    pub fn unmet(&self, requirements: &[Requirement]) -> Vec<&'static str> {
        let whole = [
            (RETURNS, self.returns.verdict),
            (POINTERS, self.pointers.verdict),
            (JITTER, self.jitter.verdict),
            (ZERO, self.zero.verdict),
            (COOKIES, self.cookies.verdict),
            (DIVERSIFY, self.diversify.verdict),
            (BASELINE, self.baseline.verdict),
        ];
        let parts = self
            .baseline
            .parts
            .iter()
            .map(|part| (part.name, part.verdict));
        let is_unmet = |(name, verdict): &(&str, Verdict)| {
            !verdict.is_met()
                && requirements
                    .iter()
                    .any(|required| required.0.contains(name))
        };
        whole
            .into_iter()
            .chain(parts)
            .filter(is_unmet)
            .map(|(name, _)| name)
            .collect()
    }
}
