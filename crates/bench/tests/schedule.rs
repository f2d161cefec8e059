//! The order and the number of runs.

use hauberk_bench::schedule::{Length, Samples, interleave};
use std::collections::HashSet;
use std::time::Duration;

/// Gives the runs of two workloads in three variants, and the samples: each its run's position.
fn trace(length: Length) -> (Vec<(usize, usize)>, Samples<usize>) {
    let mut runs = Vec::new();
    let mut random = fastrand::Rng::with_seed(1);
    let samples = interleave((2, 3), length, &mut random, &|_| (), |workload, variant| {
        runs.push((workload, variant));
        Ok(runs.len() - 1)
    });
    (runs, samples.unwrap())
}

#[test]
fn the_variants_of_a_workload_run_together_in_every_order() {
    let (runs, _) = trace(Length::Rounds(40));
    let mut orders = HashSet::new();
    for (index, group) in runs.chunks(3).enumerate() {
        let whole: HashSet<_> = (0..3).map(|variant| (index % 2, variant)).collect();
        assert_eq!(group.iter().copied().collect::<HashSet<_>>(), whole);
        orders.insert(group.iter().map(|run| run.1).collect::<Vec<_>>());
    }
    assert_eq!(orders.len(), 6);
}

#[test]
fn samples_line_up_by_round_and_leave_out_the_warm_up() {
    let (runs, samples) = trace(Length::Rounds(4));
    for (workload, variants) in samples.iter().enumerate() {
        for (variant, positions) in variants.iter().enumerate() {
            let rounds: Vec<_> = positions.iter().map(|position| position / 6).collect();
            assert_eq!(rounds, [1, 2, 3, 4]);
            assert!(positions.iter().all(|&at| runs[at] == (workload, variant)));
        }
    }
}

#[test]
fn a_spent_budget_still_gives_five_rounds() {
    assert_eq!(trace(Length::Time(Duration::ZERO)).1[0][0].len(), 5);
}
