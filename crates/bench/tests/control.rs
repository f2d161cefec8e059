//! A control that differs is called out. No workload can force that, so the report is written here.

use hauberk_bench::output::{Format, render};
use serde_json::json;

fn text(low: f64, verdict: &str) -> String {
    let report = json!({
        "schema": 1, "rounds": 9, "layout": "fixed", "link_orders": 1, "stopped": "rounds",
        "variants": [{ "name": "plain" }], "comparisons": [], "workloads": [],
        "control": { "name": "(control)", "ratio": 1.2, "low": low, "high": 1.4, "verdict": verdict },
    });
    render(&serde_json::from_value(report).unwrap(), Format::Text).unwrap()
}

#[test]
fn only_a_control_that_differs_brings_a_warning() {
    assert!(text(1.1, "slower").contains("The control differs"));
    assert!(!text(0.9, "no difference").contains("The control differs"));
}
