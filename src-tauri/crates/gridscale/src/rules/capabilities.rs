//! The releases and fields that a form can offer on gridscale.

use serde_json::Value;
use skerry_cloud::whole_number;
use skerry_core::provider::{Capabilities, ManagedStatus, Offer, ReleaseOffer};
use skerry_core::spec::{Field, NodePool, PoolField, Spec};

use super::defaults::{COUNT_BOUNDS, NUMERIC_FIELDS, bounds, pool_defaults, template_path};
use crate::resources::parameters::{self, CIDR, POOL_KEYS, SURGE_NODES, unit};
use crate::resources::schema::{self, pool_rules};
use crate::resources::templates::ServiceTemplates;

/// Returns what the template of the spec's release offers.
pub fn capabilities(
    templates: &ServiceTemplates,
    spec: &Spec,
    existing: Option<&ManagedStatus>,
) -> Capabilities {
    let schema =
        template_path(templates, spec, existing).pop().map_or(&Value::Null, |template| &template.schema);
    let rules = pool_rules(schema);
    let releases = templates.releases();
    let defaults = pool_defaults(rules);
    let pool_offers =
        POOL_KEYS.into_iter().filter_map(|(field, key)| pool_offer(field, &rules[key], &defaults));
    let [min, max] = bounds(&rules["count"], COUNT_BOUNDS).map(u64::from);
    let range_offers = PoolField::RANGE.map(|field| Offer::new(field, "off").within(min, max, 1));
    Capabilities {
        default_release: releases.first().copied(),
        releases: releases.into_iter().map(|release| ReleaseOffer { release, obstacle: None }).collect(),
        fields: cluster_offers(schema, existing),
        pool_fields: pool_offers.chain(range_offers).collect(),
        max_pools: whole_number(&schema["pools"]["maxlength"]),
        ..Capabilities::default()
    }
}

/// Returns the cluster-wide fields that the template has, or that the cluster has from an earlier template.
fn cluster_offers(schema: &Value, existing: Option<&ManagedStatus>) -> Vec<Offer<Field>> {
    let live = existing.map(|status| &status.spec.gridscale);
    let mut offers = Vec::new();
    if schema.get(CIDR).is_some() || live.is_some_and(|options| options.cluster_cidr.is_some()) {
        let default = schema[CIDR]["default"].as_str().unwrap_or("10.244.0.0/16");
        offers.push(Offer::new(Field::ClusterCidr, default).fixed(schema[CIDR]["immutable"] != false));
    }
    if schema.get(SURGE_NODES).is_some() || live.is_some_and(|options| options.surge_node.is_some()) {
        offers.push(Offer::new(Field::SurgeNode, true).among([true, false]));
    }
    offers
}

/// Returns the offer for one field of a pool, unless the template does not have that field.
fn pool_offer(field: PoolField, rule: &Value, defaults: &NodePool) -> Option<Offer<PoolField>> {
    let offer = Offer::new(field, field.text(defaults)).fixed(rule["immutable"] == true);
    if let Some(number) = NUMERIC_FIELDS.iter().find(|number| number.field == field) {
        let [min, max] = bounds(rule, number.bounds).map(|bound| u64::from(bound) * unit(field));
        let allowed = parameters::items(&rule["allowed"]).filter_map(whole_number);
        let choices = allowed.map(|number| field.written(u64::from(number) * unit(field)));
        Some(offer.within(min, max, unit(field)).among(choices))
    } else if field == PoolField::StorageType {
        Some(offer.among(schema::allowed(rule)))
    } else {
        rule.is_object().then_some(offer)
    }
}
