//! The findings of an earlier run, so that only new ones fail.

use crate::folder::Folder;
use crate::terms::Input;
use crate::{Member, Subject, archive_of};
use anyhow::{Context, Result, anyhow, ensure};
use hauberk_audit::{Check, CheckId, Finding, Kind, Owner, Rule, Verdict};
use hauberk_elf::escape;
use hauberk_host::files::{self, shown};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const VERSION: u64 = 2;
const UNSIGNED_RUNTIME: &str = "unsigned-runtime";
const PERMISSIONS: u32 = 0o644;

/// How often each finding occurs, by its [fingerprint].
type Findings = BTreeMap<String, u64>;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    #[serde(rename = "schema")]
    version: u64,
    /// Where the files were. Without it, as in version 1, they are named as they were typed.
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    /// By the name of the subject.
    findings: BTreeMap<String, Account>,
    /// Where the files are today.
    #[serde(skip)]
    place: Option<Folder>,
    #[serde(skip)]
    pub(crate) file: Option<Input>,
}

/// It is read first, since the fields of another version are not mistakes.
#[derive(Deserialize)]
struct Header {
    schema: u64,
}

/// The findings of one subject, by check.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Account(BTreeMap<String, Findings>);

impl Default for Baseline {
    fn default() -> Self {
        Self {
            version: VERSION,
            folder: None,
            findings: BTreeMap::new(),
            place: None,
            file: None,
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
        let (input, bytes) = Input::read(path)
            .with_context(|| format!("cannot read {name}, which --write-baseline would make"))?;
        let wrong =
            || format!("{name} is no baseline; mend it, or make a new one with --write-baseline");
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        // The cause may quote the file.
        let fault = |cause: serde_json::Error| {
            anyhow!(escape(cause.to_string().as_bytes())).context(wrong())
        };
        let Header { schema } = serde_json::from_slice(bytes).map_err(fault)?;
        ensure!(
            (1..=VERSION).contains(&schema),
            "{name}: this Hauberk reads up to version {VERSION}, not version {schema}"
        );
        let mut baseline: Self = serde_json::from_slice(bytes).map_err(fault)?;
        ensure!(
            schema == 1 || baseline.folder.as_ref().is_some_and(|it| !it.is_empty()),
            "{}: missing field `folder`",
            wrong()
        );
        baseline.file = Some(input);
        Ok(baseline)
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

    pub fn write(mut self, path: &Path) -> Result<()> {
        self.findings.retain(|_, account| !account.0.is_empty());
        let text = serde_json::to_string_pretty(&self)? + "\n";
        files::write(path, text.as_bytes(), PERMISSIONS)
    }

    /// Readies a new one for the files at and under `named`.
    pub(crate) fn begin(&mut self, named: &[&Path]) {
        self.folder = Some(self.place.insert(Folder::around(named)).typed());
    }

    /// Finds the folder of an old one.
    pub(crate) fn locate(&mut self, named: &[&Path]) {
        let names =
            BTreeSet::from_iter(self.findings.keys().map(|it| archive_of(it).unwrap_or(it)));
        let find = |former: &String| Folder::find(former.as_ref(), named, &names);
        self.place = self.folder.as_ref().map(find);
        if let Some(file) = &mut self.file {
            file.folder = self.place.as_ref().map(Folder::typed);
        }
    }

    pub(crate) fn account(&mut self, subject: &Subject) -> &mut Account {
        let name = match self.place.as_ref().filter(|_| subject.is_file) {
            Some(folder) => {
                let suffix = subject
                    .member
                    .as_ref()
                    .map(Member::suffix)
                    .unwrap_or_default();
                let [first, second] = folder.names(&subject.path).map(|it| it + &suffix);
                let has = |name| self.findings.contains_key(name);
                if has(&second) && !has(&first) {
                    second
                } else {
                    first
                }
            }
            None => subject.key.clone(),
        };
        self.findings.entry(name).or_default()
    }
}

impl Account {
    pub(crate) fn add(&mut self, subject: &Subject, id: CheckId, finding: &Finding) {
        self.count(id, fingerprint(subject, finding));
    }

    /// Hardening a file adds the runtime's system calls. That is no regression if none was signed.
    pub(crate) fn add_check(&mut self, subject: &Subject, check: &Check) {
        let has_none = matches!(check.verdict, Verdict::No | Verdict::NotNeeded);
        if check.id == CheckId::SignedCalls && has_none && subject.report.kind != Kind::Object {
            self.count(check.id, UNSIGNED_RUNTIME.into());
        }
    }

    fn count(&mut self, id: CheckId, fingerprint: String) {
        let findings = self.0.entry(id.name().into()).or_default();
        *findings.entry(fingerprint).or_default() += 1;
    }

    /// Whether it is known. Each occurrence in the baseline excuses one.
    pub(crate) fn take(&mut self, subject: &Subject, id: CheckId, finding: &Finding) -> bool {
        // The guards come with the key, and the other checks tell if that was lost.
        // No signature can be lost where none can be made.
        if (id, finding.rule) == (CheckId::Guards, Rule::Absent)
            || finding.rule == Rule::NotSignable
        {
            return true;
        }
        // Both checks of the key tell of the same gaps, and a hidden key is the lesser one.
        let gap = match finding.rule {
            Rule::HiddenKey => Rule::ReadableKey,
            rule => rule,
        };
        let of_key = self.0.get(CheckId::KeyPage.name());
        if matches!(id, CheckId::SecretKey | CheckId::KeyPage)
            && of_key.is_some_and(|known| known.contains_key(gap.name()))
        {
            return true;
        }
        let Some(findings) = self.0.get_mut(id.name()) else {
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
