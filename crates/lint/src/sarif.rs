//! An analysis as a SARIF 2.1.0 log.

use crate::analyse::{Analysis, Failure, Finding};
use crate::rules::{Matters, RULES, Rule};
use hauberk_sarif::{self as common, message, uri};
use serde_json::{Value, json};

pub fn sarif(analysis: &Analysis) -> Value {
    let error = |it: &Failure| format!("{}: {}", it.file, it.cause);
    let errors = Vec::from_iter(analysis.failures.iter().map(error));
    json!({
        "$schema": common::SCHEMA,
        "version": common::VERSION,
        "runs": [{
            "tool": common::tool("hauberk lint", RULES.iter().map(descriptor).collect()),
            "invocations": [common::invocation(&errors, &[])],
            "columnKind": "utf16CodeUnits",
            "results": Vec::from_iter(analysis.findings.iter().map(result)),
        }],
    })
}

fn level(rule: &Rule) -> &'static str {
    match rule.matters {
        Matters::Default | Matters::WithoutZero => "warning",
        Matters::Strict | Matters::ForSpeed => "note",
    }
}

fn descriptor(rule: &Rule) -> Value {
    let mut descriptor = common::rule(rule.id, rule.summary, rule.remedy, level(rule));
    descriptor["properties"] = json!({"matters": rule.matters});
    descriptor
}

fn result(finding: &Finding) -> Value {
    let rule = finding.rule;
    let text = [&finding.message, rule.matters.phrase(), &finding.remedy].join("; ");
    json!({
        "ruleId": rule.id,
        "level": level(rule),
        "message": message(&text),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(&finding.file)},
            "region": {"startLine": finding.line, "startColumn": finding.utf16_column},
        }}],
    })
}
