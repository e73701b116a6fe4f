//! The managed services, each against its simulator.

mod aks;
mod clean_plans;
mod conformance;
mod connections;
mod faults;
mod gridscale;
mod operator;
