//! The findings of an earlier run, so that only new ones fail.

use crate::Subject;
use anyhow::{Context, Result, ensure};
use hauberk_audit::{Check, CheckId, Finding, Kind, Owner, Rule, Verdict};
use hauberk_elf::escape;
use hauberk_host::files::{self, shown};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const VERSION: u64 = 1;
const UNSIGNED_RUNTIME: &str = "unsigned-runtime";
const PERMISSIONS: u32 = 0o644;

/// How often each finding occurs, by its [fingerprint].
type Findings = BTreeMap<String, u64>;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    #[serde(rename = "schema")]
    version: u64,
    /// By the key of the subject, and then by check.
    findings: BTreeMap<String, BTreeMap<String, Findings>>,
}

impl Default for Baseline {
    fn default() -> Self {
        Self {
            version: VERSION,
            findings: BTreeMap::new(),
        }
    }
}

/// What stays the same when code moves. Findings in nameless functions are only counted.
pub fn fingerprint(subject: &Subject, finding: &Finding) -> String {
    let function = subject.report.function_of(finding);
    let symbol = function.and_then(|it| it.symbol.as_deref()).map(escape);
    let parts = [
        Some(finding.rule.name()),
        symbol.as_deref(),
        finding.detail.as_deref(),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let name = shown(path);
        let (bytes, _) = files::read(path)
            .with_context(|| format!("cannot read {name}, which --write-baseline would make"))?;
        let wrong = || format!("{name} is no baseline; make one with --write-baseline");
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let json: serde_json::Value = serde_json::from_slice(bytes).with_context(wrong)?;
        let version = json["schema"].as_u64().with_context(wrong)?;
        ensure!(
            version == VERSION,
            "{name}: this Hauberk reads version {VERSION}, not version {version}"
        );
        serde_json::from_value(json).ok().with_context(wrong)
    }

    /// Refuses a place that cannot be written, and to replace a file that is something else.
    pub fn check_place(path: &Path) -> Result<()> {
        let name = shown(path);
        let is_free = |old: std::fs::Metadata| old.is_file() && old.len() == 0;
        ensure!(
            path.metadata().ok().is_none_or(is_free) || Self::read(path).is_ok(),
            "{name} exists, and is no baseline; name another file"
        );
        ensure!(
            files::folder_of(path).is_dir(),
            "cannot write {name}: its folder does not exist"
        );
        Ok(())
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        files::write(path, text.as_bytes(), PERMISSIONS)
    }

    pub(crate) fn add(&mut self, subject: &Subject, id: CheckId, finding: &Finding) {
        self.count(subject, id, fingerprint(subject, finding));
    }

    /// Hardening a file adds the runtime's system calls. That is no regression if none was signed.
    pub(crate) fn add_check(&mut self, subject: &Subject, check: &Check) {
        let has_none = matches!(check.verdict, Verdict::No | Verdict::NotNeeded);
        if check.id == CheckId::SignedCalls && has_none && subject.report.kind != Kind::Object {
            self.count(subject, check.id, UNSIGNED_RUNTIME.into());
        }
    }

    fn count(&mut self, subject: &Subject, id: CheckId, fingerprint: String) {
        let checks = self.findings.entry(subject.key.clone()).or_default();
        let findings = checks.entry(id.name().into()).or_default();
        *findings.entry(fingerprint).or_default() += 1;
    }

    /// Whether it is known. Each occurrence in the baseline excuses one.
    pub(crate) fn take(&mut self, subject: &Subject, id: CheckId, finding: &Finding) -> bool {
        let checks = self.findings.get_mut(&subject.key);
        let Some(findings) = checks.and_then(|checks| checks.get_mut(id.name())) else {
            return false;
        };
        // Where no function had the protection, any gap in it is an old one.
        let is_gap = matches!(
            finding.rule,
            Rule::Absent | Rule::NoRecord | Rule::Off | Rule::Exempt
        );
        if is_gap && findings.contains_key(Rule::Absent.name()) {
            return true;
        }
        let owner = subject.report.function_of(finding).map(|it| it.owner);
        if (finding.rule, owner) == (Rule::UnsignedFile, Some(Owner::Runtime))
            && findings.contains_key(UNSIGNED_RUNTIME)
        {
            return true;
        }
        let count = findings.get_mut(&fingerprint(subject, finding));
        count
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
            .is_some()
    }
}
