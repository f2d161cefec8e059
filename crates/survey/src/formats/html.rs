//! The report as one page that needs no other file, and runs no script.

use super::{Format, map, most_named, names, place, summary};
use crate::{Judged, Problem, Standing, Totals};
use anyhow::{Context, Result};
use hauberk_audit::{Check, Finding, Report, Verdict};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::io::{self, Seek, Write};
use tempfile::SpooledTempFile;

const STYLE: &str = include_str!("page.css");
const MOST_NAMED: usize = 100;
/// How many subjects, or places of one finding, are unfolded at first.
const MOST_UNFOLDED: usize = 8;
const MOST_BYTES_IN_MEMORY: usize = 8 << 20;

pub struct Html<W> {
    out: W,
    all_functions: bool,
    /// They come after the totals, which are known last.
    sections: SpooledTempFile,
    count: usize,
    problems: Vec<Markup>,
}

impl<W: Write> Html<W> {
    pub fn new(out: W, all_functions: bool) -> Self {
        Self {
            out,
            all_functions,
            sections: SpooledTempFile::new(MOST_BYTES_IN_MEMORY),
            count: 0,
            problems: Vec::new(),
        }
    }

    fn findings(&self, report: &Report, mut findings: Vec<(&Finding, Standing)>) -> Markup {
        let most = most_named(self.all_functions, MOST_NAMED);
        findings
            .sort_by_key(|(it, standing)| (it.rule.level(), it.rule, *standing != Standing::Open));
        html! {
            @for group in findings.chunk_by(|a, b| a.0.rule == b.0.rule) {
                @let rule = group[0].0.rule;
                @let has_places = !place(report, group[0].0).is_empty();
                p.finding {
                    code { (rule.name()) } " " (rule.cause()) ". "
                    span.quiet { "Remedy: " (rule.remedy()) "." }
                    @if !has_places { (excuse(group[0].1)) }
                }
                @if has_places {
                    details open[group.len() <= MOST_UNFOLDED] {
                        summary { (group.len()) @if group.len() == 1 { " place" } @else { " places" } }
                        ul {
                            @for (finding, standing) in group.iter().take(most) {
                                li { code { (place(report, finding)) } (excuse(*standing)) }
                            }
                            @if group.len() > most {
                                li { "and " (group.len() - most) " more; --functions lists all" }
                            }
                        }
                    }
                }
            }
        }
    }
}

impl<W: Write> Format for Html<W> {
    fn subject(&mut self, judged: &Judged) -> Result<()> {
        let report = &judged.subject.report;
        self.count += 1;
        let section = html! {
            details.subject open[self.count <= MOST_UNFOLDED] {
                summary {
                    strong { (judged.subject.name) } " " span.quiet { (report.kind.name()) }
                    @if !judged.unmet.is_empty() {
                        " " span.verdict.no { "required, but not met: " (names(&judged.unmet)) }
                    }
                }
                table.checks {
                    @for (check, findings) in judged.checks() {
                        tr {
                            th scope="row" { (check.id.name()) }
                            td { (badge(check.verdict)) }
                            td {
                                p { (summary(check)) }
                                @for note in &check.notes { p.quiet { (note) } }
                                @if has_map(check) { (map::draw(report, check)) }
                                (self.findings(report, findings))
                            }
                        }
                    }
                }
            }
        };
        (self.sections.write_all(section.0.as_bytes())).context("cannot write a temporary file")
    }

    fn problem(&mut self, problem: &Problem) -> Result<()> {
        self.problems
            .push(html! { li { code { (problem.name) } ": " (problem.cause) } });
        Ok(())
    }

    fn finish(&mut self, totals: &Totals) -> Result<()> {
        let top = html! {
            (DOCTYPE) (PreEscaped("<html lang=\"en\">"))
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Hauberk audit" }
                style { (PreEscaped(STYLE)) }
            }
            h1 { "Hauberk audit" }
            p {
                "Audited: " (totals.audited) ". Failing the requirements: " (totals.failed)
                ". Could not be audited: " (totals.problems) "."
            }
            ul {
                @for problem in &self.problems { (problem) }
                @for warning in &totals.warnings { li { (warning) } }
            }
            @if totals.audited > 1 { (overview(totals)) }
            p.legend {
                "Each strip is a file's own code in the order of its addresses; point at it for names. "
                @for cover in map::LAYERS {
                    span { svg viewBox="0 0 1 1" { rect class=(map::class(cover)) width="1" height="1" {} } (cover.name()) } " "
                }
            }
        };
        self.out.write_all(top.0.as_bytes())?;
        self.sections.rewind()?;
        io::copy(&mut self.sections, &mut self.out)?;
        writeln!(self.out, "</html>")?;
        Ok(self.out.flush()?)
    }
}

/// A strip in one colour would say no more than the verdict does.
fn has_map(check: &Check) -> bool {
    let is_absent = check.findings.iter().any(|it| it.function.is_none());
    !check.statuses.is_empty() && check.verdict != Verdict::NotNeeded && !is_absent
}

fn badge(verdict: Verdict) -> Markup {
    html! { span class={"verdict " (verdict.name().replace(' ', "-"))} { (verdict.name()) } }
}

fn excuse(standing: Standing) -> Markup {
    html! {
        @match standing {
            Standing::Open => {},
            Standing::Waived(reason) => { " " em { "Waived: " (reason) } },
            Standing::Known => { " " em { "In the baseline" } },
        }
    }
}

fn overview(totals: &Totals) -> Markup {
    html! {
        table.totals {
            tr { td {} @for &verdict in Verdict::ALL { th scope="col" { (badge(verdict)) } } }
            @for (id, counts) in &totals.verdicts {
                tr {
                    th scope="row" { (id.name()) }
                    @for verdict in Verdict::ALL {
                        td { @if let Some(count) = counts.get(verdict) { (count) } }
                    }
                }
            }
        }
    }
}
