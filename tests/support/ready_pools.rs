//! The members of ready pools.

use crate::support::Home;

/// Reads the store, since listing a pool measures its memory.
pub fn members(home: &Home) -> Vec<(String, String)> {
    let pools = skerry_engine::Engine::open_at(home.state()).unwrap().ready_pools().unwrap();
    pools
        .iter()
        .flat_map(|pool| &pool.members)
        .map(|member| (skerry_engine::wire_name(member.state), member.name.clone()))
        .collect()
}

pub fn states(home: &Home) -> String {
    members(home).into_iter().map(|(state, _)| state).collect::<Vec<_>>().join(" ")
}
