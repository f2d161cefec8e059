//! Tells how a comparison gets on.

use crate::progress::Progress;
use hauberk_bench::Observer;
use hauberk_bench::schedule::Position;

impl Observer for Progress {
    fn step(&self, step: &str) {
        self.line(step);
    }

    fn advance(&self, position: Position) {
        let left = position.left.as_secs_f64().ceil();
        let text = match position.round {
            0 => format!("warm-up, {left} s left"),
            round => format!("round {round} of {}, {left} s left", position.rounds),
        };
        self.show(position.done, text);
    }
}
