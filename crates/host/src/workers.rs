//! Spreads independent jobs over the processors.

use anyhow::Result;
use std::sync::Mutex;

pub fn count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Gives the results in the order of `items`. After an error, no more jobs start.
pub fn map<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let queue = Mutex::new(Some(items.iter().enumerate()));
    let queue = || queue.lock().expect("no job runs under the lock");
    let next = || queue().as_mut()?.next();
    let work = || {
        let mut results = Vec::new();
        while let Some((index, item)) = next() {
            results.push((index, job(item).inspect_err(|_| *queue() = None)));
        }
        results
    };

    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..count()).map(|_| scope.spawn(work)).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined
            .flat_map(|results| results.expect("a job panicked"))
            .collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
