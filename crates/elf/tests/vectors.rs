//! The reader's side of `tests/vectors/records.txt`.

use hauberk_elf::{Protection, Record};
use std::collections::HashMap;

const VECTORS: &str = include_str!("../../../tests/vectors/records.txt");
const ADDRESS: u64 = 0x2000;

fn examples() -> impl Iterator<Item = HashMap<&'static str, &'static str>> {
    let fields = |paragraph: &'static str| {
        let lines = paragraph.lines().filter(|line| !line.starts_with('#'));
        HashMap::from_iter(lines.map(|line| line.split_once(": ").expect(line)))
    };
    let paragraphs = VECTORS.split("\n\n").map(fields);
    paragraphs.filter(|example| !example.is_empty())
}

fn decode(hex: &str) -> anyhow::Result<Record> {
    let hex = hex.replace(' ', "");
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
    Record::decode(&bytes, ADDRESS)
}

fn describe(record: &Record) -> String {
    let code = format!("{:#x}..{:#x}", record.code.start, record.code.end);
    let fortify = format!("fortify={}", record.fortify_level);
    let checks = format!("checks={}", record.pointer_checks);
    let foreign = format!("foreign={}", record.foreign_sites);
    let protections = Protection::ALL.map(|protection| (protection.name(), record.has(protection)));
    let recovering = Protection::ALL
        .into_iter()
        .filter(|it| record.recovers(*it));
    let recovering = Vec::from_iter(recovering.map(Protection::name));
    let recover = format!("recover={}", recovering.join(","));
    let flags = [
        (&*recover, !recovering.is_empty()),
        ("frame-pointer", record.frame_pointer),
        ("stack-protector", record.stack_protector),
        ("canary", record.canary),
        ("cookie", record.cookie),
        ("stack-clash", record.stack_clash),
        (&fortify, record.fortify_level > 0),
        ("strict", record.strict),
        (&checks, record.pointer_checks > 0),
        (&foreign, record.foreign_sites > 0),
    ];
    let mut words = vec![record.method.name(), &code];
    let all = protections.into_iter().chain(flags);
    words.extend(all.filter_map(|(name, on)| on.then_some(name)));
    words.join(" ")
}

#[test]
fn records_are_read_as_specified() {
    assert_ne!(examples().count(), 0);
    for example in examples() {
        match decode(example["bytes"]) {
            Ok(record) => assert_eq!(Some(&&*describe(&record)), example.get("means")),
            Err(error) => assert!(error.to_string().contains(example["error"]), "{error}"),
        }
    }
}
