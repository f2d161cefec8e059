//! The intervals, held against a worked example and against simulations whose truth is known.

use distrs::Normal;
use fastrand::Rng;
use hauberk_bench::statistics::{self, Cycle, Interval, Paired, Verdict};

const TRIALS: u32 = 4000;

fn normal(random: &mut Rng, deviation: f64) -> f64 {
    deviation * Normal::ppf(random.f64().max(f64::MIN_POSITIVE), 0.0, 1.0)
}

fn jitter(random: &mut Rng) -> f64 {
    normal(random, 0.03).exp()
}

/// One run in ten is disturbed, and takes up to half as long again.
fn spikes(random: &mut Rng) -> f64 {
    let spike = if random.f64() < 0.1 {
        random.f64() / 2.0
    } else {
        0.0
    };
    jitter(random) * (1.0 + spike)
}

/// The machine's speed drifts from round to round by much more than the effect.
fn simulate(random: &mut Rng, rounds: usize, truth: f64, noise: fn(&mut Rng) -> f64) -> Paired {
    let mut speed = 1.0;
    let mut round = |_| {
        speed *= normal(random, 0.1).exp();
        (speed * noise(random), speed * truth * noise(random))
    };
    let (base, other) = (0..rounds).map(&mut round).unzip();
    Paired { base, other }
}

/// `cargo test -- --nocapture` shows each share.
#[track_caller]
fn share(mut trial: impl FnMut(&mut Rng) -> bool) -> f64 {
    let mut random = Rng::with_seed(1);
    let share = (0..TRIALS).filter(|_| trial(&mut random)).count() as f64 / f64::from(TRIALS);
    println!("{}: {share:.3}", std::panic::Location::caller());
    share
}

fn ratio(workloads: &[Paired]) -> Interval {
    statistics::ratio(workloads, None)
}

fn covers(interval: Interval, truth: f64) -> bool {
    (interval.low..=interval.high).contains(&truth)
}

#[track_caller]
fn assert_about_95_percent(share: f64) {
    assert!((0.935..=0.97).contains(&share), "the share is {share}");
}

/// Student's sleep data, for which the paired t-test gives 1.58, from 0.7001142 to 2.4598858.
#[test]
fn matches_the_textbook() {
    let base = vec![0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
    let other = vec![1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
    let found = statistics::difference(&Paired { base, other }, None);
    assert!((found.estimate - 1.58).abs() < 1e-9, "{found:?}");
    assert!((found.low - 0.7001142).abs() < 1e-4, "{found:?}");
    assert!((found.high - 2.4598858).abs() < 1e-4, "{found:?}");
}

#[test]
fn covers_the_truth_with_few_rounds_or_many() {
    for rounds in [2, 5, 30] {
        let trial = |random: &mut Rng| covers(ratio(&[simulate(random, rounds, 1.2, jitter)]), 1.2);
        assert_about_95_percent(share(trial));
    }
}

#[test]
fn covers_the_truth_when_runs_are_disturbed() {
    let trial = |random: &mut Rng| covers(ratio(&[simulate(random, 20, 1.2, spikes)]), 1.2);
    assert_about_95_percent(share(trial));
}

#[test]
fn covers_the_geometric_mean_of_workloads_that_share_noise() {
    assert_about_95_percent(share(|random| {
        let mut workloads = [1.0, 2.0, 4.0].map(|truth| simulate(random, 10, truth, jitter));
        for round in 0..10 {
            let shared = normal(random, 0.05).exp();
            workloads
                .iter_mut()
                .for_each(|pair| pair.other[round] *= shared);
        }
        covers(ratio(&workloads), 2.0)
    }));
}

fn share_of(verdict: Verdict, truth: f64) -> f64 {
    share(|random| Verdict::of(ratio(&[simulate(random, 20, truth, jitter)])) == verdict)
}

#[test]
fn equal_programs_seldom_differ() {
    assert_about_95_percent(share_of(Verdict::NoDifference, 1.0));
}

#[test]
fn five_percent_either_way_is_found() {
    assert!(share_of(Verdict::Slower, 1.05) > 0.99);
    assert!(share_of(Verdict::Faster, 0.95) > 0.99);
}

const ORDERS: usize = 10;

/// Multiplies the costs in each link order of each variant by its own luck.
fn add_luck(random: &mut Rng, pair: &mut Paired, deviation: f64) {
    for rounds in [&mut pair.base, &mut pair.other] {
        let luck: Vec<_> = (0..ORDERS).map(|_| normal(random, deviation)).collect();
        for (cost, luck) in rounds.iter_mut().zip(luck.iter().cycle()) {
            *cost *= luck.exp();
        }
    }
}

/// Adds rounds until the rule says stop or `all` are used. Gives the interval and the rounds.
fn stop_early(all: &Paired, cycle: Cycle, precision: f64) -> (Interval, usize) {
    let (base, other) = (Vec::new(), Vec::new());
    let mut seen = Paired { base, other };
    for (&base, &other) in all.base.iter().zip(&all.other) {
        seen.base.push(base);
        seen.other.push(other);
        if statistics::is_settled(&seen, cycle, precision) {
            break;
        }
    }
    let rounds = seen.base.len();
    (statistics::ratio(&[seen], cycle), rounds)
}

/// The precisions are reached at once, midway, and near the end of the time.
#[test]
fn covers_the_truth_when_it_stops_early() {
    let designs = [(None, 0.0), (Some(ORDERS), 0.0), (Some(ORDERS), 0.01)];
    for (cycle, luck) in designs {
        for precision in [0.05, 0.025, 0.015] {
            let mut early = 0;
            let covered = share(|random| {
                let mut pair = simulate(random, 125, 1.2, jitter);
                add_luck(random, &mut pair, luck);
                let (interval, rounds) = stop_early(&pair, cycle, precision);
                early += u32::from(rounds < 125);
                covers(interval, 1.2)
            });
            assert!((0.93..=0.97).contains(&covered), "the share is {covered}");
            assert!(early > TRIALS / 4, "only {early} stopped early");
        }
    }
}

#[test]
fn a_wide_interval_never_stops_it() {
    let pair = simulate(&mut Rng::with_seed(1), 200, 1.2, jitter);
    for precision in [0.0, 0.001] {
        assert_eq!(stop_early(&pair, None, precision).1, 200);
    }
}

/// Rounds that are taken as independent make the luck of ten link orders look like a cost.
#[test]
fn the_luck_of_link_orders_is_no_difference() {
    let alike = |cycle| {
        share(|random| {
            let mut pair = simulate(random, 95, 1.0, jitter);
            add_luck(random, &mut pair, 0.05);
            Verdict::of(statistics::ratio(&[pair], cycle)) == Verdict::NoDifference
        })
    };
    assert_about_95_percent(alike(Some(ORDERS)));
    assert!(alike(None) < 0.6);
}

#[test]
fn five_percent_is_found_despite_luck_and_an_early_stop() {
    let found = share(|random| {
        let mut pair = simulate(random, 100, 1.05, spikes);
        add_luck(random, &mut pair, 0.01);
        Verdict::of(stop_early(&pair, Some(ORDERS), 0.02).0) == Verdict::Slower
    });
    assert!(found > 0.9, "the share is {found}");
}

#[test]
fn one_round_decides_nothing() {
    let (base, other) = (vec![1.0], vec![9.0]);
    assert_eq!(
        Verdict::of(ratio(&[Paired { base, other }])),
        Verdict::NoDifference
    );
}
