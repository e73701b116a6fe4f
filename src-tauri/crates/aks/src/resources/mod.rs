//! Reads and writes AKS's JSON. AKS calls a pool an agent pool, and its description in a cluster a profile.

pub mod clusters;
pub mod pools;
pub mod state;
pub mod versions;
