//! Drafts an ignore list from the reports of recover-mode runs.
//!
//! A log also holds whatever else the program printed, so no line of it may become more than one
//! literal entry and a comment.

use hauberk_elf::escape;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, BufRead};

const REPORT: &str = "hauberk: corrupt ";
const RETURN_ADDRESS: &str = "return address ";
const GOING_ON: &str = "; going on in recover mode";
const ALLOWANCE: &str = "; to allow it: ";
const KINDS: [&str; 4] = ["field", "global", "type", "fun"];
const GLOB_CHARACTERS: &str = r"*?[]{},\#";
/// The runtime cuts a report off at this many bytes.
const LONGEST_REPORT: usize = 1023;

#[derive(Default)]
pub struct Draft {
    /// For each section and entry, the sites that need it.
    sections: BTreeMap<&'static str, BTreeMap<String, BTreeSet<String>>>,
    unnamed: BTreeSet<String>,
}

impl Draft {
    pub fn read(&mut self, log: impl BufRead) -> io::Result<()> {
        for line in log.split(b'\n') {
            // A logger may have put a time or a name first.
            if let Some((_, report)) = String::from_utf8_lossy(&line?).split_once(REPORT) {
                self.add(report.trim_end());
            }
        }
        Ok(())
    }

    /// How many sites have a report that names no entry.
    pub fn unnamed(&self) -> usize {
        self.unnamed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty() && self.unnamed.is_empty()
    }

    fn add(&mut self, report: &str) {
        let (site, allowance) = report.rsplit_once(ALLOWANCE).unwrap_or((report, ""));
        let site = site.strip_suffix(GOING_ON).unwrap_or(site);
        let (section, entry) = match site.strip_prefix(RETURN_ADDRESS) {
            Some(place) => ("returns", function_at(place).map(|name| ("fun", name))),
            None if REPORT.len() + report.len() >= LONGEST_REPORT => ("pointers", None),
            None => ("pointers", allowance.split_once(':')),
        };
        let sites = match entry {
            Some((kind, name)) if KINDS.contains(&kind) && !name.is_empty() => {
                let entries = self.sections.entry(section).or_default();
                (entries.entry(format!("{kind}:{}", literal(name)))).or_default()
            }
            _ => &mut self.unnamed,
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

/// A pattern that matches `name`. A list cannot spell `=` or a control character, so `?` stands
/// for each of their bytes.
fn literal(name: &str) -> String {
    let mut pattern = String::new();
    for character in name.chars() {
        let text = character.to_string();
        if GLOB_CHARACTERS.contains(character) {
            pattern.extend(['\\', character]);
        } else if character == '=' || escape(text.as_bytes()) != text {
            pattern += &"?".repeat(text.len());
        } else {
            pattern.push(character);
        }
    }
    pattern
}

impl fmt::Display for Draft {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "# Drafted by `hauberk lint --draft`. Each entry weakens a protection:"
        )?;
        writeln!(
            out,
            "# keep it only if the program is correct at that site."
        )?;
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
