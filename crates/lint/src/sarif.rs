//! An analysis as a SARIF 2.1.0 log.

use crate::analyse::{Analysis, Failure, Finding};
use crate::rules::{Matters, RULES, Rule};
use serde_json::{Value, json};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn sarif(analysis: &Analysis) -> Value {
    let notifications = Vec::from_iter(analysis.failures.iter().map(notification));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "hauberk lint",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(RULES.iter().map(descriptor)),
            }},
            "invocations": [{
                "executionSuccessful": analysis.failures.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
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
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": level(rule)},
        "properties": {"matters": rule.matters},
    })
}

fn notification(failure: &Failure) -> Value {
    let text = format!("{}: {}", failure.file, failure.cause);
    json!({"level": "error", "message": message(&text)})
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

/// Single braces would be placeholders.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn uri(path: &Path) -> String {
    let mut uri = String::from(if path.is_absolute() { "file://" } else { "" });
    for &byte in path.as_os_str().as_bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
