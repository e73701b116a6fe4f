//! Judges whether add-ons and their objects are healthy, and explains why not.

pub mod evidence;
pub mod objects;
pub mod views;
