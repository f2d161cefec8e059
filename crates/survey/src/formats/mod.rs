//! The forms of a report. Each writes a subject as soon as it has been judged.

mod html;
mod json;
mod map;
mod sarif;
mod text;

pub use html::Html;
pub use json::Json;
pub use sarif::Sarif;
pub use text::Text;

use crate::{Judged, Problem, Totals};
use anyhow::Result;
use hauberk_audit::{Check, CheckId, Evidence, Finding, Report, Status};
use serde_json::Value;
use std::io::{self, Write};

pub trait Format {
    fn subject(&mut self, judged: &Judged) -> Result<()>;
    fn problem(&mut self, problem: &Problem) -> Result<()>;
    fn finish(&mut self, totals: &Totals) -> Result<()>;
}

/// Writes a JSON document around one long array, an element on each line.
struct Stream<W> {
    out: W,
    /// All that comes before the first element, until it is written.
    opening: Option<String>,
}

impl<W: Write> Stream<W> {
    fn new(out: W, opening: String) -> Self {
        let opening = Some(opening);
        Self { out, opening }
    }

    fn push(&mut self, element: &Value) -> Result<()> {
        let opening = self.opening.take();
        writeln!(self.out, "{}", opening.as_deref().unwrap_or(","))?;
        Ok(serde_json::to_writer(&mut self.out, element).map_err(io::Error::from)?)
    }

    fn close(&mut self, closing: &str) -> Result<()> {
        let opening = self.opening.take().unwrap_or_default();
        writeln!(self.out, "{opening}\n{closing}")?;
        Ok(self.out.flush()?)
    }
}

/// How many findings of one kind are named: `usual`, unless all functions are wanted.
fn most_named(all_functions: bool, usual: usize) -> usize {
    if all_functions { usize::MAX } else { usual }
}

fn names(ids: &[CheckId]) -> String {
    Vec::from_iter(ids.iter().map(|id| id.name())).join(", ")
}

/// The summary, and whether it rests on the compiler's word.
fn summary(check: &Check) -> String {
    let has_records = check.count(&[Status::NoRecord, Status::Undecided]) < check.total();
    match check.evidence {
        Evidence::Record if has_records => format!("{} (by the compiler's record)", check.summary),
        _ => check.summary.clone(),
    }
}

/// Where a finding is, as in `main at 0x1234 (printf)`. It is empty for the subject as a whole.
fn place(report: &Report, finding: &Finding) -> String {
    let function = report.function_of(finding).map(ToString::to_string);
    let address = finding.address.map(|address| format!("at {address:#x}"));
    let detail = finding.detail.as_ref().map(|detail| match function {
        Some(_) => format!("({detail})"),
        None => detail.clone(),
    });
    let place = Vec::from_iter([function, address, detail].into_iter().flatten()).join(" ");
    match &finding.opening {
        Some(opening) => format!("{place}: {opening}"),
        None => place,
    }
}
