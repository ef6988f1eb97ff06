//! Shares numbered pieces of work among threads.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::{Error, watch};

/// Hands out each number once, in rising order, until a worker fails.
#[derive(Default)]
pub struct Queue {
    next: AtomicU64,
    is_closed: AtomicBool,
}

impl Queue {
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    pub fn take(&self) -> Option<u64> {
        (!self.is_closed()).then(|| self.next.fetch_add(1, Relaxed))
    }
}

/// Closes the queue unless it is forgotten, so that an error or a panic stops the other workers.
struct Closer<'a>(&'a Queue);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Relaxed);
    }
}

/// Runs `work` on `jobs` threads, and gives what each returned.
pub fn run<T: Send>(
    jobs: usize,
    work: impl Fn(&Queue) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    const STACK_BYTES: usize = 16 << 20;
    let queue = Queue::default();
    let worker = || {
        let closer = Closer(&queue);
        watch::unless_halted(|| work(&queue)).inspect(|_| std::mem::forget(closer))
    };
    thread::scope(|scope| {
        let _closer = Closer(&queue);
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let threads = (0..jobs).map(start).collect::<Result<Vec<_>, _>>().map_err(Error::Worker)?;
        let join = |thread: thread::ScopedJoinHandle<_>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().map(join).collect()
    })
}

/// What `work` makes of each item, in their order.
pub fn map<I: Sync, T: Send>(
    jobs: usize,
    items: &[I],
    work: impl Fn(&I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    map_with(jobs, items, |(): &mut (), item| work(item))
}

/// As [`map`], where each worker keeps a state from one item to the next.
pub fn map_with<S: Default, I: Sync, T: Send>(
    jobs: usize,
    items: &[I],
    work: impl Fn(&mut S, &I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let parts = run(jobs.min(items.len()), |queue| {
        let (mut state, mut results) = (S::default(), Vec::new());
        while let Some(index) = queue.take().filter(|&index| index < items.len() as u64) {
            results.push((index, work(&mut state, &items[index as usize])?));
        }
        Ok(results)
    })?;
    let mut results = Vec::from_iter(parts.into_iter().flatten());
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// A panic costs only its attempt, so what it leaves in a mutex is still used.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
