//! The verdict on `returns`, from a proof of each function.

use crate::map::{CodeMap, Origin};
use crate::report::{Function, Returns, Status, Verdict};
use crate::x86::Prover;
use hauberk_elf::Method;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

pub fn audit<'a, 'data: 'a>(
    map: &CodeMap,
    is_static: bool,
    prover: impl FnOnce() -> Prover<'a, 'data>,
) -> Returns {
    let functions = examine(map, prover);
    let mut counts = BTreeMap::new();
    let mut methods = BTreeMap::new();
    for function in &functions {
        *counts.entry(function.status).or_default() += 1;
        if let (Status::Verified, Some(method)) = (function.status, function.method) {
            *methods.entry(method.name()).or_default() += 1;
        }
    }
    let bytes = |origin: Origin| {
        let regions = map.regions().filter(|region| region.origin == origin);
        regions
            .map(|region| region.code.end - region.code.start)
            .sum()
    };
    let runtime_bytes = bytes(Origin::Runtime);
    let (verdict, summary) = judge(&counts, is_static, runtime_bytes > 0);
    Returns {
        verdict,
        summary,
        counts,
        methods,
        toolchain_bytes: bytes(Origin::Toolchain),
        runtime_bytes,
        functions,
    }
}

fn examine<'a, 'data: 'a>(
    map: &CodeMap,
    prover: impl FnOnce() -> Prover<'a, 'data>,
) -> Vec<Function> {
    // A file without claims is not disassembled.
    let prover = LazyCell::new(prover);
    let mut functions = Vec::new();
    let mut further_parts = HashSet::new();
    for region in map.regions() {
        let (status, method, finding) = match &region.origin {
            Origin::Runtime | Origin::Toolchain => continue,
            Origin::Unrecorded => (Status::NoRecord, None, None),
            Origin::Recorded(record) => {
                let (status, finding) = match record.method {
                    Method::Off => (Status::Off, None),
                    method if method.is_exempt() => (Status::Exempt, None),
                    _ => {
                        let proof = prover.prove(record);
                        further_parts.extend(proof.further_parts.iter().map(|part| part.start));
                        match proof.recovers {
                            Ok(false) => (Status::Verified, None),
                            Ok(true) => (Status::Recover, None),
                            Err(fault) if fault.finding.is_undecided() => {
                                (Status::Undecided, Some(fault))
                            }
                            Err(fault) => (Status::Failed, Some(fault)),
                        }
                    }
                };
                (status, Some(record.method), finding)
            }
        };
        functions.push(Function {
            identity: map.identify(region),
            status,
            method,
            finding,
        });
    }
    functions.retain(|function| !further_parts.contains(&function.identity.address));
    functions.sort_by_key(|function| function.status);
    functions
}

fn judge(
    counts: &BTreeMap<Status, usize>,
    is_static: bool,
    has_runtime: bool,
) -> (Verdict, String) {
    let count = |status| counts.get(&status).copied().unwrap_or(0);
    let total: usize = counts.values().sum();
    let verified = count(Status::Verified);
    if total == 0 {
        return (Verdict::NotNeeded, "no code of its own".into());
    }
    if count(Status::NoRecord) == total && has_runtime {
        let summary = "the runtime is here, but the records are gone, as after gold's \
                       --gc-sections; link with bfd or lld";
        return (Verdict::Unknown, summary.into());
    }
    if count(Status::NoRecord) == total {
        return (Verdict::No, "no function was compiled by Hauberk".into());
    }
    if count(Status::NoRecord) + count(Status::Off) == total {
        return (Verdict::No, "no function was compiled with it".into());
    }
    let verdict = if verified == total {
        Verdict::Yes
    } else if verified + count(Status::Undecided) == total {
        Verdict::Unknown
    } else {
        Verdict::Partial
    };
    let mut summary = format!("{verified} of {total} functions verified in the machine code");
    if is_static && count(Status::NoRecord) > 0 {
        summary +=
            "; a static program holds the C library, which has no record and is not protected";
    }
    (verdict, summary)
}
