//! Drafts an ignore list from the reports of recover-mode runs.
//!
//! A log also holds whatever else the program printed, so no line of it may become more than one
//! literal entry and a comment.

use crate::entries::entry;
use hauberk_elf::{abi, escape};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, BufRead};
use std::sync::LazyLock;

static REPORT: LazyLock<String> =
    LazyLock::new(|| [abi::REPORT_START, abi::REPORT_CORRUPT].concat());
/// rsyslog folds a run of equal lines into `message repeated N times: [ LINE]`.
const REPEATED: &str = " times: [";
const HEADER: &str = "\
# Drafted by `hauberk lint --draft`. Each entry weakens a protection:
# keep it only if the program is correct at that site.\n";

#[derive(Default)]
pub struct Draft {
    /// For each section and entry, the sites that need it.
    sections: BTreeMap<&'static str, BTreeMap<String, BTreeSet<String>>>,
    unnamed: BTreeSet<String>,
}

impl Draft {
    pub fn read(&mut self, log: impl BufRead) -> io::Result<()> {
        for line in log.split(b'\n') {
            let line = line?;
            let text = String::from_utf8_lossy(&line);
            if text.contains(&*REPORT) {
                match serde_json::from_str(&text) {
                    Ok(record) => self.read_json(&record),
                    Err(_) => self.read_text(&text),
                }
            }
        }
        Ok(())
    }

    /// As the journal and container engines keep a line.
    fn read_json(&mut self, record: &Value) {
        match record {
            Value::String(text) => self.read_text(text),
            Value::Object(fields) => fields.values().for_each(|field| self.read_json(field)),
            _ => {}
        }
    }

    /// A logger may have put a time or a name first, and may spell out the line's end.
    fn read_text(&mut self, text: &str) {
        let Some((head, report)) = text.split_once(&*REPORT) else {
            return;
        };
        let mut report = report.trim_end();
        if head.contains(REPEATED) {
            report = report.strip_suffix(']').unwrap_or(report).trim_end();
        }
        self.add(report.strip_suffix("#012").unwrap_or(report));
    }

    /// How many sites have a report that names no entry.
    pub fn unnamed(&self) -> usize {
        self.unnamed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty() && self.unnamed.is_empty()
    }

    fn add(&mut self, report: &str) {
        let (site, allowance) = report
            .rsplit_once(abi::REPORT_ALLOWANCE)
            .unwrap_or((report, ""));
        let site = site.strip_suffix(abi::REPORT_GOING_ON).unwrap_or(site);
        let (section, line) = match site.strip_prefix(abi::REPORT_RETURN_ADDRESS) {
            Some(place) => (
                "returns",
                function_at(place.trim_start()).and_then(|name| entry(&format!("fun:{name}"))),
            ),
            None if REPORT.len() + report.len() >= abi::REPORT_SIZE as usize - 1 => {
                ("pointers", None)
            }
            None => ("pointers", entry(allowance)),
        };
        let sites = match line {
            Some(line) => {
                let entries = self.sections.entry(section).or_default();
                entries.entry(line).or_default()
            }
            None => &mut self.unnamed,
        };
        sites.insert(escape(site.as_bytes()));
    }
}

/// The function of `... in NAME at FILE`, without a suffix such as `.cold` or `.llvm.123`.
fn function_at(place: &str) -> Option<&str> {
    let place = place.strip_prefix("or frame pointer ").unwrap_or(place);
    let (symbol, _) = place.strip_prefix("in ")?.split_once(" at ")?;
    symbol.split('.').next()
}

impl fmt::Display for Draft {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(HEADER)?;
        for (section, entries) in &self.sections {
            writeln!(out, "\n[{section}]")?;
            for (entry, sites) in entries {
                for site in sites {
                    writeln!(out, "# {site}")?;
                }
                writeln!(out, "{entry}")?;
            }
        }
        if !self.unnamed.is_empty() {
            writeln!(out, "\n# These reports name no entry:")?;
        }
        (self.unnamed.iter()).try_for_each(|site| writeln!(out, "# {site}"))
    }
}
