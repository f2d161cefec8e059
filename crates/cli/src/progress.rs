//! Shows on standard error how a long command gets on: a bar on a terminal, and else a line at times.

use hauberk_recipe::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{Write, stderr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const STEPS: u64 = 1000;
const LINE_PERIOD: Duration = Duration::from_secs(5);

/// It draws only when it is called, so the terminal takes no time from a run that is being measured.
pub struct Progress(Mutex<State>);

struct State {
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let (bar, last_line) = (None, Instant::now());
        Self(Mutex::new(State { bar, last_line }))
    }

    /// Takes the bar away, and prints a line that stays.
    pub fn line(&self, text: &str) {
        let mut state = self.0.lock().expect("no panic under the lock");
        state.bar = None;
        state.line(text);
    }

    /// `done` goes from 0 to 1.
    pub fn show(&self, done: f64, text: String) {
        let mut state = self.0.lock().expect("no panic under the lock");
        let bar = state.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:30} {wide_msg}");
            let bar = ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear);
            bar.with_style(style.expect("the template is valid"))
        });
        if !bar.is_hidden() {
            bar.set_message(text);
            bar.set_position((done * STEPS as f64) as u64);
        } else if state.last_line.elapsed() >= LINE_PERIOD {
            state.line(&text);
        }
    }
}

impl State {
    /// A terminal that has gone must not cost the work.
    fn line(&mut self, text: &str) {
        self.last_line = Instant::now();
        let _ = writeln!(stderr(), "{}", printable(text));
    }
}
