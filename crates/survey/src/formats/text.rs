//! The report for a terminal.

use super::spool::Spool;
use super::{Format, labelled_hashes, most_named, names, summary};
use crate::{Judged, Problem, Standing, Terms, Totals};
use anyhow::Result;
use hauberk_audit::{
    Check, CheckId, Checks, Finding, Function, Level, Owner, Report, Rule, Status, Verdict,
};
use std::io::{self, Write};

const MOST_NAMED: usize = 10;
/// The column of the verdicts.
const NAME_WIDTH: usize = 17;
const LABEL_WIDTH: usize = 10;

pub struct Text<W> {
    out: W,
    all_functions: bool,
    /// The terms, until there is a subject to come after them.
    heading: String,
    /// The subjects that pass, if others may fail.
    passing: Option<Spool>,
}

/// The report on one subject.
struct Section {
    out: Vec<u8>,
    all_functions: bool,
}

type Item<'a> = (&'a Finding, Standing<'a>);

impl<W: Write> Text<W> {
    pub fn new(out: W, all_functions: bool) -> Self {
        Self {
            out,
            all_functions,
            heading: String::new(),
            passing: None,
        }
    }

    fn overview(&mut self, totals: &Totals) -> io::Result<()> {
        let corner = format!("{} audited", totals.audited);
        write!(self.out, "\n{corner:NAME_WIDTH$}")?;
        (Verdict::ALL.iter()).try_for_each(|verdict| write!(self.out, "{verdict:>12}"))?;
        for (id, counts) in &totals.verdicts {
            write!(self.out, "\n{:NAME_WIDTH$}", format!("  {id}"))?;
            for verdict in Verdict::ALL {
                write!(self.out, "{:>12}", counts.get(verdict).unwrap_or(&0))?;
            }
            if let Some(count) = totals.unmet.get(id) {
                write!(self.out, "  not met by {count}")?;
            }
        }
        writeln!(self.out)?;
        if totals.failed > 0 {
            writeln!(self.out, "{} of them fail the requirements", totals.failed)?;
        }
        Ok(())
    }
}

impl<W: Write> Format for Text<W> {
    fn start(&mut self, terms: &Terms) -> Result<()> {
        let lines = terms.lines().into_iter();
        self.heading = lines.map(|(label, text)| term(label, &text)).collect();
        self.passing = terms.binds().then(Spool::default);
        Ok(())
    }

    fn subject(&mut self, judged: &Judged) -> Result<()> {
        let mut section = Section {
            out: Vec::new(),
            all_functions: self.all_functions,
        };
        section.write(judged)?;
        write!(self.out, "{}", std::mem::take(&mut self.heading))?;
        match &mut self.passing {
            Some(passing) if !judged.fails() => passing.push(&section.out),
            _ => Ok(self.out.write_all(&section.out)?),
        }
    }

    /// The caller tells of it on standard error, which should come after what went before.
    fn problem(&mut self, _: &Problem) -> Result<()> {
        Ok(self.out.flush()?)
    }

    fn finish(&mut self, terms: &Terms, totals: &mut Totals) -> Result<()> {
        (self.passing.iter_mut()).try_for_each(|it| it.copy_to(&mut self.out))?;
        if totals.audited > 1 {
            self.overview(totals)?;
        }
        if totals.audited > 0 && (terms.binds() || !totals.problems.is_empty()) {
            writeln!(self.out)?;
            for Problem { name, cause } in &totals.problems {
                write!(self.out, "{}", term("Error", &format!("{name}: {cause}")))?;
            }
            write!(self.out, "{}", term("Result", &totals.result(terms)))?;
        }
        Ok(self.out.flush()?)
    }
}

fn term(label: &str, text: &str) -> String {
    format!("{:LABEL_WIDTH$}{text}\n", format!("{label}:"))
}

impl Section {
    fn write(&mut self, judged: &Judged) -> io::Result<()> {
        let report = &judged.subject.report;
        writeln!(self.out, "\n{}: {}", judged.subject.name, report.kind)?;
        for (label, hash) in labelled_hashes(judged.subject) {
            writeln!(self.out, "{:NAME_WIDTH$}{hash}", format!("  {label}"))?;
        }
        let baseline = report.baseline();
        for (check, findings) in judged.checks() {
            if let Some(verdict) = baseline.filter(|_| check.id == CheckId::Pie) {
                writeln!(self.out, "{:NAME_WIDTH$}{verdict}", "  baseline")?;
            }
            let is_part = baseline.is_some() && Checks::BASELINE.contains(check.id);
            let indent = if is_part { "    " } else { "  " };
            let name = format!("{indent}{} ", check.id);
            let excuse = judged.excuse(check).map(|it| format!(" [{it}]"));
            writeln!(
                self.out,
                "{name:NAME_WIDTH$}{:<10}  {}{}",
                check.verdict,
                summary(check),
                excuse.unwrap_or_default()
            )?;
            let is_wanted = self.all_functions || judged.required.contains(check.id);
            let is_news = |(finding, standing): &Item| {
                is_wanted || finding.rule != Rule::Absent || *standing != Standing::Open
            };
            let findings = findings.into_iter().filter(is_news).collect();
            self.details(&format!("{indent}  "), report, check, findings)?;
        }
        if judged.fails() {
            let names = names(&judged.unmet);
            writeln!(self.out, "  required, but not met: {names}")?;
        }
        Ok(())
    }

    fn details(
        &mut self,
        indent: &str,
        report: &Report,
        check: &Check,
        mut findings: Vec<Item>,
    ) -> io::Result<()> {
        (check.notes.iter()).try_for_each(|note| writeln!(self.out, "{indent}{note}"))?;
        if check.id == CheckId::Returns && report.bytes_of(Owner::Hauberk) > 0 {
            let [start_up, runtime] =
                [Owner::Toolchain, Owner::Runtime].map(|it| report.bytes_of(it));
            writeln!(
                self.out,
                "{indent}counted apart: {start_up} bytes of start-up code and PLT, {runtime} bytes of runtime"
            )?;
        }
        // Each group is headed by the id that a waiver takes. Functions come first, by their status.
        let group = |(finding, _): &Item| match finding.function {
            Some(index) if finding.rule.level() != Level::Note => {
                Ok((check.statuses[index], finding.rule))
            }
            _ => Err(finding.rule),
        };
        findings.sort_by_key(|item| (group(item), item.1 != Standing::Open));
        for items in findings.chunk_by(|a, b| group(a) == group(b)) {
            let (first, standing) = items[0];
            let rule = first.rule;
            let remedy = rule.remedy();
            let meaning = match group(&items[0]) {
                Ok((status, _)) if status.name() == rule.name() => status.meaning().into(),
                Ok((status, _)) => format!("{status}: {}", rule.cause()),
                Err(_) if first.function.is_none() && first.detail.is_none() => {
                    let cause = Some(rule.cause()).filter(|cause| *cause != check.summary);
                    let cause = cause.map_or(String::new(), |cause| format!("{cause}; "));
                    let excuse = excuse(standing);
                    writeln!(self.out, "{indent}{rule}: {cause}{remedy}{excuse}")?;
                    continue;
                }
                Err(_) => rule.cause().into(),
            };
            // A reviewer must see each function that passes without the protection.
            let status = first.function.and_then(|index| check.statuses.get(index));
            let is_inherent = rule.level() == Level::Note && status == Some(&Status::Inherent);
            self.list(
                indent,
                (rule.name(), &meaning),
                items,
                self.all_functions || is_inherent,
                |&(finding, standing)| describe(report, check, finding) + &excuse(standing),
            )?;
            if standing == Standing::Open && !is_inherent {
                writeln!(self.out, "{indent}  to mend {rule}: {remedy}")?;
            }
        }
        if self.all_functions {
            self.list_the_rest(indent, report, check, &findings)?;
        }
        Ok(())
    }

    /// The functions that have no finding.
    fn list_the_rest(
        &mut self,
        indent: &str,
        report: &Report,
        check: &Check,
        findings: &[Item],
    ) -> io::Result<()> {
        let is_absent = findings.iter().any(|item| item.0.rule == Rule::Absent);
        let shown: &[Status] = match check.id {
            CheckId::Returns if is_absent => &[Status::Off, Status::NoRecord],
            _ => &[Status::Verified],
        };
        for &status in shown {
            let functions = report.functions.iter().zip(&check.statuses);
            let having = functions.filter(|(it, has)| **has == status && !it.is_part);
            let functions = Vec::from_iter(having.map(|(function, _)| function));
            if !functions.is_empty() {
                let heading = (status.name(), status.meaning());
                self.list(indent, heading, &functions, true, |it| label(check, it))?;
            }
        }
        Ok(())
    }

    fn list<T>(
        &mut self,
        indent: &str,
        (name, meaning): (&str, &str),
        items: &[T],
        names_all: bool,
        line: impl Fn(&T) -> String,
    ) -> io::Result<()> {
        writeln!(self.out, "{indent}{name}: {} ({meaning})", items.len())?;
        let most = most_named(names_all, MOST_NAMED);
        for item in items.iter().take(most) {
            writeln!(self.out, "{indent}  {}", line(item))?;
        }
        if let more @ 1.. = items.len().saturating_sub(most) {
            writeln!(self.out, "{indent}  and {more} more; --functions lists all")?;
        }
        Ok(())
    }
}

fn label(check: &Check, function: &Function) -> String {
    match function.method.filter(|_| check.id == CheckId::Returns) {
        Some(method) => format!("{function} [{method}]"),
        None => function.to_string(),
    }
}

fn describe(report: &Report, check: &Check, finding: &Finding) -> String {
    let what = (finding.address).map(|address| format!("{} at {address:#x}", finding.rule));
    let function = report.function_of(finding).map(|it| label(check, it));
    let opening = finding.opening.as_ref().map(ToString::to_string);
    let parts = [function, what, finding.detail.clone(), opening];
    Vec::from_iter(parts.into_iter().flatten()).join(": ")
}

fn excuse(standing: Standing) -> String {
    match standing {
        Standing::Open => String::new(),
        Standing::Waived(reason) => format!(" (waived: {reason})"),
        Standing::Known => " (in the baseline)".into(),
    }
}
