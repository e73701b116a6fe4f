//! Checks of the code as a whole, which start no program of Skerry.

mod boundaries;
mod fuzz;
