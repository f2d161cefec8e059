//! Finds out whether this machine can build and run hardened programs, and what it can enforce.

mod key_page;
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
mod machine;
mod probe;
mod tools;

use serde::Serialize;

/// How a check came out.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Hardened programs build and run, but something is weaker or unavailable.
    Warning,
    /// Hardened programs cannot be built, or cannot run.
    Error,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    /// What was found, and what follows from it.
    pub finding: String,
    /// Present unless the status is `Ok`.
    pub remedy: Option<String>,
}

/// What a probe has found: all is well, or else the status, the finding and the remedy.
type Found = Result<String, (Status, String, String)>;

/// Whether a page that may only be executed cannot be read.
pub fn has_execute_only_memory() -> bool {
    let is_readable = probe::Code::anonymous().and_then(|code| code.is_readable());
    // An emulator keeps the kernel from reading such a page, but not the program.
    is_readable.is_ok_and(|it| !it) && probe::can_duplicate_mappings()
}

fn warning(finding: &str, remedy: &str) -> Found {
    Err((Status::Warning, finding.into(), remedy.into()))
}

fn fault(finding: &str, remedy: &str) -> Found {
    Err((Status::Error, finding.into(), remedy.into()))
}

impl Check {
    fn new(name: &'static str, found: Found) -> Self {
        let (status, finding, remedy) = match found {
            Ok(finding) => (Status::Ok, finding, None),
            Err((status, finding, remedy)) => (status, finding, Some(remedy)),
        };
        Self {
            name,
            status,
            finding,
            remedy,
        }
    }
}

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    /// Whether hardened programs can be built and run.
    pub usable: bool,
    pub checks: Vec<Check>,
}

pub fn examine() -> anyhow::Result<Report> {
    let mut checks = machine::checks();
    checks.extend(tools::checks()?);
    Ok(Report {
        schema: 1,
        usable: checks.iter().all(|check| check.status != Status::Error),
        checks,
    })
}
