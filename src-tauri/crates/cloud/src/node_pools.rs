//! The rules for node pools that hold on every managed service.

use skerry_core::Problem;
use skerry_core::spec::{NodePool, PoolField};

/// Returns the pool that a spec without pools gets.
pub fn default_pool() -> NodePool {
    NodePool { name: "worker".into(), count: 1, ..NodePool::default() }
}

/// Gives an autoscaled pool the count that it has now, so that the autoscaler's work is no drift. `range` names the two
/// fields that bound it, and `index` is the pool's position in the spec. Returns a problem if they make no range.
pub fn leave_count_to_autoscaler(
    index: usize,
    pool: &mut NodePool,
    running: Option<&NodePool>,
    range: [PoolField; 2],
) -> Option<Problem> {
    let refuse = |field: PoolField, message, remedy| Some(Problem::new(field.path(index), message, remedy));
    match range.map(|field| field.amount(pool).and_then(|count| u32::try_from(count).ok())) {
        [None, None] => None,
        [Some(min), Some(max)] if min <= max => {
            pool.count = running.map_or(pool.count, |running| running.count).clamp(min, max);
            None
        }
        [Some(_), Some(_)] => refuse(range[0], "minCount is above maxCount.", "Swap them."),
        [min, _] => refuse(
            if min.is_none() { range[0] } else { range[1] },
            "The autoscaler needs both minCount and maxCount.",
            "State both, or neither.",
        ),
    }
}
