//! Collects the errors that the engine logs. A test and its tasks share one thread, so each thread has its own list.

use std::cell::RefCell;
use std::sync::Once;

use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

thread_local! {
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

struct ErrorCollector;

impl Subscriber for ErrorCollector {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::ERROR
    }

    fn event(&self, event: &Event<'_>) {
        ERRORS.with_borrow_mut(|errors| errors.push(format!("{event:?}")));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

/// Starts an empty list of errors for this thread.
pub fn collect_errors() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| tracing::subscriber::set_global_default(ErrorCollector).unwrap());
    ERRORS.with_borrow_mut(Vec::clear);
}

/// Counts the errors of this test that contain `text`.
pub fn errors_mentioning(text: &str) -> usize {
    ERRORS.with_borrow(|errors| errors.iter().filter(|error| error.contains(text)).count())
}
