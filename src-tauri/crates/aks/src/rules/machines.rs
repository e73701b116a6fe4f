//! Chooses a machine type for a pool that states cores and memory, as a spec for another provider does.

use skerry_core::spec::NodePool;
use skerry_core::spec::values::GIB;

/// The machine type of a pool that states no size.
pub const DEFAULT: &str = "Standard_D2s_v5";

/// A machine type, with its size.
pub struct Machine {
    pub name: String,
    pub cores: u32,
    pub gibibytes: u32,
}

/// Returns the machine types that Skerry chooses from, smallest first. The general-purpose D series has 4 GiB for each
/// core, and the E series 8.
pub fn known() -> impl Iterator<Item = Machine> {
    [2, 4, 8, 16, 32, 48, 64].into_iter().flat_map(|cores| {
        [('D', 4), ('E', 8)].map(|(series, ratio)| Machine {
            name: format!("Standard_{series}{cores}s_v5"),
            cores,
            gibibytes: cores * ratio,
        })
    })
}

/// Returns the machine types that have at least the pool's cores and memory, smallest first.
pub fn fitting(pool: &NodePool) -> impl Iterator<Item = Machine> {
    let cores = pool.cores.unwrap_or_default();
    let memory = pool.memory.unwrap_or_default();
    known().filter(move |machine| {
        machine.cores * 1000 >= cores.0 && u64::from(machine.gibibytes) * GIB >= memory.0
    })
}
