//! Limits how many requests are under way at once.

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};

/// The most requests that a client has under way. Each has a connection, and so a file descriptor, of its own.
pub const PARALLEL_REQUESTS: usize = 8;

/// Runs the jobs a few at a time, and returns their results in order, or the first failure.
pub fn in_parallel<'a, T: Send + 'a, E: Send + 'a>(
    jobs: impl IntoIterator<Item = impl Future<Output = Result<T, E>> + Send + 'a>,
) -> BoxFuture<'a, Result<Vec<T>, E>> {
    let jobs: Vec<_> = jobs.into_iter().map(FutureExt::boxed).collect();
    stream::iter(jobs).buffered(PARALLEL_REQUESTS).try_collect().boxed()
}
