//! Shows on standard error how a comparison gets on: a bar on a terminal, and else a line at times.

use hauberk_bench::Observer;
use hauberk_bench::schedule::Position;
use hauberk_recipe::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{Write, stderr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const STEPS: u64 = 1000;
const LINE_PERIOD: Duration = Duration::from_secs(5);

/// Nothing is drawn during a run, so that the terminal takes no time from it.
pub struct Progress(Mutex<State>);

struct State {
    /// From the first run on.
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let (bar, last_line) = (None, Instant::now());
        Self(Mutex::new(State { bar, last_line }))
    }
}

impl State {
    /// A terminal that has gone must not cost the samples.
    fn line(&mut self, text: &str) {
        self.last_line = Instant::now();
        let _ = writeln!(stderr(), "{}", printable(text));
    }
}

impl Observer for Progress {
    fn step(&self, step: &str) {
        let mut state = self.0.lock().expect("no panic under the lock");
        state.bar = None;
        state.line(step);
    }

    fn advance(&self, position: Position) {
        let left = position.left.as_secs_f64().ceil();
        let text = match position.round {
            0 => format!("warm-up, {left} s left"),
            round => format!("round {round} of {}, {left} s left", position.rounds),
        };
        let mut state = self.0.lock().expect("no panic under the lock");
        let bar = state.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:30} {wide_msg}");
            let bar = ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear);
            bar.with_style(style.expect("the template is valid"))
        });
        if !bar.is_hidden() {
            bar.set_message(text);
            bar.set_position((position.done * STEPS as f64) as u64);
        } else if state.last_line.elapsed() >= LINE_PERIOD {
            state.line(&text);
        }
    }
}
