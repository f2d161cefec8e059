//! Finds out whether this machine can build and run hardened programs, and what it can enforce.

mod machine;
mod probe;
mod tools;
mod x86_64;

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

impl Check {
    fn ok(name: &'static str, finding: impl Into<String>) -> Self {
        Self {
            name,
            status: Status::Ok,
            finding: finding.into(),
            remedy: None,
        }
    }

    fn failed(name: &'static str, status: Status, finding: &str, remedy: &str) -> Self {
        Self {
            name,
            status,
            finding: finding.into(),
            remedy: Some(remedy.into()),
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
