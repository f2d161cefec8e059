//! The verdict on `pointers`, from the compiler's records.

use crate::map::{CodeMap, Origin};
use crate::report::{Evidence, Pointers, Returns, Status, Verdict};
use hauberk_elf::{Protection, Record};

/// `returns` has already told further parts of split functions from functions without a record.
pub fn audit(map: &CodeMap, returns: &Returns) -> Pointers {
    let mut pointers = Pointers {
        verdict: Verdict::No,
        evidence: Evidence::Record,
        summary: String::new(),
        protected: 0,
        strict: 0,
        recover: 0,
        no_record: returns.counts.get(&Status::NoRecord).copied().unwrap_or(0),
        checks: 0,
        foreign_sites: 0,
        foreign_share: 0.0,
        counts_are_exact: true,
        exempt: Vec::new(),
    };
    for region in map.regions() {
        match &region.origin {
            Origin::Recorded(record) if record.has(Protection::Pointers) => {
                count(&mut pointers, record);
            }
            Origin::Recorded(_) => pointers.exempt.push(map.identify(region)),
            _ => {}
        }
    }
    if pointers.checks > 0 {
        pointers.foreign_share = pointers.foreign_sites as f64 / pointers.checks as f64;
    }
    (pointers.verdict, pointers.summary) = judge(&pointers, returns.runtime_bytes > 0);
    if pointers.protected == 0 {
        pointers.exempt.clear();
    }
    pointers
}

fn count(pointers: &mut Pointers, record: &Record) {
    pointers.protected += 1;
    pointers.strict += usize::from(record.strict);
    pointers.recover += usize::from(record.recover);
    pointers.checks += u64::from(record.pointer_checks);
    pointers.foreign_sites += u64::from(record.foreign_sites);
    pointers.counts_are_exact &= record.pointer_checks < Record::HIGHEST_COUNT;
}

fn judge(pointers: &Pointers, has_runtime: bool) -> (Verdict, String) {
    let protected = pointers.protected;
    let recorded = protected + pointers.exempt.len();
    let total = recorded + pointers.no_record;
    if protected == 0 {
        let (verdict, summary) = match recorded {
            _ if total == 0 => (Verdict::NotNeeded, "no code of its own"),
            0 if has_runtime => (Verdict::Unknown, "no function has a record"),
            0 => (Verdict::No, "no function was compiled by Hauberk"),
            _ => (Verdict::No, "no function was compiled with it"),
        };
        return (verdict, summary.into());
    }
    let mut summary = format!("on in {protected} of {total} functions");
    if pointers.no_record > 0 {
        summary += &format!("; no record of {}", pointers.no_record);
    }
    if protected == total && pointers.recover == 0 {
        (Verdict::Yes, summary)
    } else {
        (Verdict::Partial, summary)
    }
}
