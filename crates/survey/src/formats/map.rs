//! Draws a file's code as a strip, in the order of its addresses, coloured by cover.
//! Code that is counted apart is left out, since it would dwarf a small program.

use hauberk_audit::{Check, Cover, Report};
use maud::{Markup, html};

const WIDTH: f64 = 1000.0;
/// Nothing is drawn narrower, so that one short function shows. Nor is a narrower gap kept.
const NARROWEST: f64 = 2.0;
/// The later lies on top.
pub const LAYERS: [Cover; 4] = [
    Cover::NotNeeded,
    Cover::Covered,
    Cover::Unknown,
    Cover::Uncovered,
];

/// Neighbouring functions with one cover.
struct Run {
    start: f64,
    end: f64,
    first: usize,
    count: usize,
}

pub fn class(cover: Cover) -> String {
    cover.name().replace(' ', "-")
}

pub fn draw(report: &Report, check: &Check) -> Markup {
    let bytes = |cover| -> u64 {
        let functions = report.functions.iter().zip(&check.statuses);
        functions
            .filter(|it| it.1.cover() == cover)
            .map(|it| it.0.size)
            .sum()
    };
    let present = Cover::ALL
        .iter()
        .map(|&it| (it, bytes(it)))
        .filter(|it| it.1 > 0);
    let shares =
        Vec::from_iter(present.map(|(cover, bytes)| format!("{bytes} bytes {cover}"))).join(", ");
    html! {
        svg.map viewBox={"0 0 " (WIDTH) " 1"} preserveAspectRatio="none" role="img" aria-label=(shares) {
            @for cover in LAYERS {
                @for run in runs(report, check, cover) {
                    @let width = (run.end - run.start).max(NARROWEST);
                    @let x = run.start.min(WIDTH - width);
                    rect class=(class(cover)) x=(format!("{x:.1}")) width=(format!("{width:.1}")) height="1" {
                        title {
                            (cover.name()) ": " (report.functions[run.first].to_string())
                            @if run.count > 1 { " and " (run.count - 1) " more" }
                        }
                    }
                }
            }
        }
        p.quiet { (shares) }
    }
}

fn runs(report: &Report, check: &Check, cover: Cover) -> Vec<Run> {
    let all = report.functions.iter().zip(&check.statuses).enumerate();
    let drawn = all.filter(|(_, (_, status))| status.cover() != Cover::Apart);
    let total: u64 = drawn.clone().map(|(_, (function, _))| function.size).sum();
    let mut runs: Vec<Run> = Vec::new();
    let mut end = 0.0;
    for (index, (function, status)) in drawn {
        let start = end;
        end += WIDTH * function.size as f64 / total as f64;
        match runs.last_mut() {
            _ if status.cover() != cover => {}
            Some(run) if start - run.end < NARROWEST => (run.end, run.count) = (end, run.count + 1),
            _ => runs.push(Run {
                start,
                end,
                first: index,
                count: 1,
            }),
        }
    }
    runs
}
