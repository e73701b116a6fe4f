//! Carries the add-ons' part of a plan out: first the removals, then each add-on as soon as its dependencies are healthy.

mod addon;
mod installer;
mod sequence;
