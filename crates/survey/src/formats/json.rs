//! The report for scripts.

use super::{Format, Stream};
use crate::{Judged, Problem, Standing, Totals};
use anyhow::Result;
use hauberk_audit::{Finding, Function, Owner, Report};
use serde_json::{Map, Value, json};
use std::io::Write;

pub struct Json<W> {
    stream: Stream<W>,
    all_functions: bool,
}

impl<W: Write> Json<W> {
    pub fn new(out: W, all_functions: bool) -> Self {
        Self {
            stream: Stream::new(out, r#"{"schema": 1, "files": ["#.into()),
            all_functions,
        }
    }
}

impl<W: Write> Format for Json<W> {
    fn subject(&mut self, judged: &Judged) -> Result<()> {
        let report = &judged.subject.report;
        let mut checks = Map::new();
        for (check, findings) in judged.checks() {
            let findings = findings
                .into_iter()
                .map(|(it, standing)| finding(report, it, standing));
            let mut about = json!({
                "verdict": check.verdict,
                "evidence": check.evidence,
                "summary": check.summary,
                "notes": check.notes,
                "counts": check.counts,
            });
            about["findings"] = findings.collect();
            checks.insert(check.id.name().into(), about);
        }
        let mut file = json!({
            "path": judged.subject.name,
            "kind": report.kind,
            "unmet": judged.unmet,
            "baseline": report.baseline(),
        });
        let bytes = Owner::ALL
            .iter()
            .map(|&it| (it.name(), report.bytes_of(it)));
        file["bytes"] = bytes.collect();
        file["checks"] = checks.into();
        if self.all_functions {
            file["functions"] = (0..report.functions.len())
                .map(|it| statuses(report, it))
                .collect();
        }
        self.stream.push(&file)
    }

    fn problem(&mut self, problem: &Problem) -> Result<()> {
        (self.stream).push(&json!({"path": problem.name, "error": problem.cause}))
    }

    fn finish(&mut self, totals: &Totals) -> Result<()> {
        let totals = json!({
            "audited": totals.audited,
            "failed": totals.failed,
            "errors": totals.problems,
            "verdicts": totals.verdicts,
            "warnings": totals.warnings,
        });
        self.stream.close(&format!(r#"], "totals": {totals}}}"#))
    }
}

fn function(function: &Function) -> Value {
    json!({
        "name": function.name(),
        "address": function.address,
        "size": function.size,
        "method": function.method,
    })
}

fn statuses(report: &Report, index: usize) -> Value {
    let about = &report.functions[index];
    let status =
        |check: &hauberk_audit::Check| Some((check.id.name(), check.statuses.get(index)?.name()));
    let mut function = function(about);
    function["owner"] = about.owner.name().into();
    function["part"] = about.is_part.into();
    function["statuses"] = report.checks.iter().filter_map(status).collect();
    function
}

fn finding(report: &Report, finding: &Finding, standing: Standing) -> Value {
    let rule = finding.rule;
    let reason = match standing {
        Standing::Waived(reason) => Some(reason),
        _ => None,
    };
    let mut about = json!({
        "id": rule,
        "level": rule.level(),
        "cause": rule.cause(),
        "remedy": rule.remedy(),
        "function": report.function_of(finding).map(function),
        "address": finding.address,
        "detail": finding.detail,
        "waived": reason,
        "known": standing == Standing::Known,
    });
    if let Some(opening) = &finding.opening {
        about["checks"] = opening.checks.into();
        about["reason"] = opening.reason.as_str().into();
    }
    about
}
