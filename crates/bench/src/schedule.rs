//! Decides the order and the number of runs.

use anyhow::Result;
use hauberk_recipe::Progress;
use std::time::{Duration, Instant};

/// The fewest rounds that a time budget gives. With fewer, an interval is too wide to say much.
const FEWEST_ROUNDS: usize = 5;
const PROGRESS_PERIOD: Duration = Duration::from_secs(5);

/// By workload, then variant, then round.
pub type Samples<S> = Vec<Vec<Vec<S>>>;

/// When to stop. Never when the result looks good, which would bias the interval.
#[derive(Clone, Copy)]
pub enum Length {
    Rounds(usize),
    Time(Duration),
}

/// Runs every workload in every variant once a round, after a round that only warms the caches.
/// The variants of one workload run back to back, in a new random order each time.
pub fn interleave<S>(
    (workloads, variants): (usize, usize),
    length: Length,
    random: &mut fastrand::Rng,
    progress: Progress,
    mut run: impl FnMut(usize, usize) -> Result<S>,
) -> Result<Samples<S>> {
    let empty = |_| (0..variants).map(|_| Vec::new()).collect();
    let mut samples: Samples<S> = (0..workloads).map(empty).collect();
    let mut order: Vec<_> = (0..variants).collect();
    let started = Instant::now();
    let mut last_progress = started;

    progress("warming up");
    for round in 0.. {
        for (workload, samples) in samples.iter_mut().enumerate() {
            random.shuffle(&mut order);
            for &variant in &order {
                let sample = run(workload, variant)?;
                samples[variant].extend((round > 0).then_some(sample));
            }
        }
        let round_time = started.elapsed().div_f64(round as f64 + 1.0);
        let left = length.rounds_left(round, started.elapsed(), round_time);
        if left == 0 {
            break;
        }
        if last_progress.elapsed() >= PROGRESS_PERIOD {
            last_progress = Instant::now();
            let (total, seconds) = (round + left, round_time.as_secs_f64() * left as f64);
            progress(&format!(
                "round {} of {total}, {seconds:.0} s left",
                round + 1
            ));
        }
    }
    Ok(samples)
}

impl Length {
    fn rounds_left(self, done: usize, elapsed: Duration, round_time: Duration) -> usize {
        match self {
            Self::Rounds(rounds) => rounds.saturating_sub(done),
            Self::Time(budget) => {
                let fitting = budget.saturating_sub(elapsed).div_duration_f64(round_time);
                FEWEST_ROUNDS.saturating_sub(done).max(fitting as usize)
            }
        }
    }
}
