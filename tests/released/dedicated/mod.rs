//! The promises that only a real Docker engine can show.

mod json;
mod plan_ids;
mod whole_home;
