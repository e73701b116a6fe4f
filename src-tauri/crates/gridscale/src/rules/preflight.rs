//! Finds whatever gridscale would refuse of a spec, before anything is sent.

use serde_json::json;
use skerry_cloud::leave_count_to_autoscaler;
use skerry_core::Problem;
use skerry_core::provider::{ManagedStatus, PreflightResult};
use skerry_core::spec::{Field, NodePool, PoolField, Spec};
use skerry_core::text::quoted;

use super::defaults::{completed, template_path};
use super::problems::{is_changed, spec_problem, upgrade_blocker};
use crate::resources::templates::ServiceTemplates;
use crate::resources::{clusters, parameters, schema};

/// Completes the spec, and checks it against each template that the cluster would pass through.
pub fn preflight(
    templates: &ServiceTemplates,
    spec: &Spec,
    existing: Option<&ManagedStatus>,
) -> PreflightResult {
    let path = template_path(templates, spec, existing);
    let Some(template) = path.last() else {
        let problem = Problem::new(
            "spec.release",
            "gridscale offers this account no Kubernetes release.",
            "Ask gridscale.",
        );
        return PreflightResult { problems: vec![problem], ..PreflightResult::default() };
    };
    let live = existing.map(|status| &status.spec);
    let live_pool = |name: &str| live.and_then(|live| live.pool(name));
    let mut spec = completed(spec, live, template);
    let mut problems: Vec<_> = cidr_problem(&spec, live).into_iter().collect();
    for (index, pool) in spec.node_pools.iter_mut().enumerate() {
        let running = live_pool(&pool.name);
        problems.extend(leave_count_to_autoscaler(index, pool, running, PoolField::RANGE));
    }
    let is_in_place = existing.is_some_and(|status| path[0].id == clusters::template_id(status));
    let mut current =
        existing.filter(|_| is_in_place).map_or(json!({}), |status| clusters::parameters(status).clone());
    for pair in path.windows(2) {
        let tolerated = schema::violations(&pair[0].schema, &current);
        current = parameters::carried_over(&current, &pair[0].schema, &pair[1].schema);
        let mut blockers = schema::violations(&pair[1].schema, &current);
        blockers.retain(|violation| !tolerated.contains(violation));
        problems
            .extend(blockers.iter().map(|violation| upgrade_blocker(violation, &current, pair[1].release)));
    }
    let wanted = parameters::for_spec(&current, &spec, &template.schema);
    // gridscale may hold values that are outside its own rules. They only count where they are sent anew.
    let keeps_cluster =
        is_in_place && live.is_some_and(|live| live.gridscale.cluster_cidr == spec.gridscale.cluster_cidr);
    let mut violations = schema::violations(&template.schema, &wanted);
    violations.retain(|violation| !keeps_cluster || is_changed(violation, &current, &wanted));
    problems.extend(violations.iter().map(|violation| spec_problem(violation, &wanted, &spec)));
    let warnings =
        spec.node_pools.iter().flat_map(|pool| pool_warnings(pool, live_pool(&pool.name))).collect();
    PreflightResult {
        release: spec.release,
        problems,
        warnings,
        completed: Some(spec),
        ..PreflightResult::default()
    }
}

fn pool_warnings(pool: &NodePool, running: Option<&NodePool>) -> Vec<String> {
    let name = &pool.name;
    let mut warnings = Vec::new();
    if running.is_some_and(|old| pool.cores < old.cores || pool.memory < old.memory) {
        warnings
            .push(format!("gridscale does not document making nodes smaller, and may refuse it for {name}."));
    }
    if let Some((min, max)) = pool.count_range()
        && running.and_then(NodePool::count_range) != Some((min, max))
    {
        warnings.push(format!(
            "Skerry leaves the count of {name} alone from {min} to {max} nodes. \
             It scales only if you deploy gridscale's cluster autoscaler, with that range."
        ));
    }
    warnings
}

/// Checks the range of pod addresses, unless the cluster has it already.
fn cidr_problem(spec: &Spec, live: Option<&Spec>) -> Option<Problem> {
    let text = spec.gridscale.cluster_cidr.as_ref()?;
    if live.is_some_and(|live| live.gridscale.cluster_cidr == spec.gridscale.cluster_cidr) {
        return None;
    }
    let is_valid =
        text.parse::<ipnet::Ipv4Net>().is_ok_and(|range| range.prefix_len() == 16 && range.trunc() == range);
    let message = format!("{} is not an IPv4 range of size /16.", quoted(text));
    (!is_valid).then(|| Problem::new(Field::ClusterCidr.path(), message, "Write it like 10.244.0.0/16."))
}
