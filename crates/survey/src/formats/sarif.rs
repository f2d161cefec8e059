//! The report for code scanners' viewers, as SARIF 2.1.0.

use super::{Format, Stream, place};
use crate::baseline::fingerprint;
use crate::{Judged, Problem, Standing, Totals};
use anyhow::Result;
use hauberk_audit::{Check, Finding, Rule};
use hauberk_sarif::{SCHEMA, VERSION, invocation, message, rule, tool, uri};
use serde_json::{Value, json};
use std::io::Write;

pub struct Sarif<W> {
    stream: Stream<W>,
    errors: Vec<String>,
}

impl<W: Write> Sarif<W> {
    pub fn new(out: W) -> Self {
        let describe = |it: &Rule| rule(it.name(), it.cause(), it.remedy(), it.level().name());
        let tool = tool("hauberk audit", Rule::ALL.iter().map(describe).collect());
        let opening = format!(
            r#"{{"$schema": "{SCHEMA}", "version": "{VERSION}", "runs": [{{"tool": {tool}, "results": ["#
        );
        Self {
            stream: Stream::new(out, opening),
            errors: Vec::new(),
        }
    }
}

impl<W: Write> Format for Sarif<W> {
    fn subject(&mut self, judged: &Judged) -> Result<()> {
        for (check, findings) in judged.checks() {
            for (finding, standing) in findings {
                self.stream
                    .push(&result(judged, check, finding, standing))?;
            }
        }
        Ok(())
    }

    fn problem(&mut self, problem: &Problem) -> Result<()> {
        let text = format!("{}: {}", problem.name, problem.cause);
        self.errors.push(text);
        Ok(())
    }

    fn finish(&mut self, totals: &Totals) -> Result<()> {
        let invocation = invocation(&self.errors, &totals.warnings);
        (self.stream).close(&format!(r#"], "invocations": [{invocation}]}}]}}"#))
    }
}

fn result(judged: &Judged, check: &Check, finding: &Finding, standing: Standing) -> Value {
    let (subject, rule) = (judged.subject, finding.rule);
    let function = subject.report.function_of(finding);
    let mut location =
        json!({"physicalLocation": {"artifactLocation": {"uri": uri(&subject.path)}}});
    // The schema has no room for an address in the kernel's half.
    let address = finding.address.or(function.map(|it| it.address));
    if let Some(address) = address.and_then(|address| i64::try_from(address).ok()) {
        location["physicalLocation"]["address"] = json!({"absoluteAddress": address});
    }
    if let Some(name) = function.and_then(|function| function.name()) {
        location["logicalLocations"] = json!([{"name": name, "kind": "function"}]);
    }
    let parts = [
        &subject.name,
        check.id.name(),
        &place(&subject.report, finding),
        rule.cause(),
    ];
    let text = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(": ");
    let identity = format!(
        "{} {} {}",
        subject.key,
        check.id,
        fingerprint(subject, finding)
    );
    let mut result = json!({
        "ruleId": rule,
        "ruleIndex": rule as usize,
        "level": rule.level(),
        "message": message(&format!("{text}. Remedy: {}.", rule.remedy())),
        "locations": [location],
        "partialFingerprints": {"hauberk/v1": identity},
        "properties": {
            "check": check.id,
            "verdict": check.verdict,
            "required": judged.required.contains(check.id),
        },
        "suppressions": [],
    });
    if let Some(opening) = &finding.opening {
        result["properties"]["checks"] = opening.checks.into();
    }
    if let Some(percent) = check.weaker_percent() {
        result["properties"]["weakerPercent"] = percent.into();
    }
    if let Standing::Waived(reason) = standing {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    if judged.has_baseline {
        let is_new = standing == Standing::Open;
        result["baselineState"] = json!(if is_new { "new" } else { "unchanged" });
    }
    result
}
