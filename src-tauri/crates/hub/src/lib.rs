//! The provider for clusters that an operator runs.

#![warn(missing_docs)]
