//! How a provider tells of its work, and learns that it should stop.

use std::time::Duration;

use futures::future::{BoxFuture, Either, select};

use crate::error::{Error, Result};

/// Steps follow one another; `advance` and `finish` refer to the one begun last.
pub trait Progress: Send + Sync {
    fn begin(&self, step: &str);
    fn advance(&self, detail: &str, percent: Option<u8>);
    fn finish(&self);
    /// Something that the user should know although the work goes on.
    fn notice(&self, text: &str);
    fn log(&self, source: &str, text: &str);
    /// Resolves, with the reason, once the user cancels or the current step has used up `limit`.
    fn interruption(&self, limit: Duration) -> BoxFuture<'_, Error>;
}

// Each of these boxes `work` at once. Nested by value, the steps of a long sequence overflow a thread's stack.
impl dyn Progress + '_ {
    /// Runs `work`, dropping it on a cancel or after `limit`.
    pub fn within<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        let work = Box::pin(work);
        async move {
            match select(self.interruption(limit), work).await {
                Either::Left((reason, _)) => Err(reason),
                Either::Right((result, _)) => result,
            }
        }
    }

    /// Fails if the user has cancelled.
    pub async fn checkpoint(&self) -> Result<()> {
        self.within(Duration::from_secs(1), async { Ok(()) }).await
    }

    /// Runs `work` as a step, dropping it on a cancel or after `limit`.
    pub fn step<T>(
        &self,
        name: &str,
        limit: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        self.firm_step(name, self.within(limit, work))
    }

    /// Runs `work` to its end even after a cancel. A request that makes a resource must not be
    /// dropped, or the resource could appear after the clean-up. `work` bounds its own time.
    pub fn firm_step<T>(
        &self,
        name: &str,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        let work = Box::pin(work);
        async move {
            self.begin(name);
            work.await.inspect(|_| self.finish())
        }
    }
}
