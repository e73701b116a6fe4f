//! The releases and fields that a form can offer on AKS.

use skerry_core::provider::{Capabilities, ManagedStatus, Offer, ReleaseOffer};
use skerry_core::spec::values::GIB;
use skerry_core::spec::{AksOptions, Field, PoolField, PoolMode, Spec};

use super::machines;
use crate::resources::versions::Versions;

const MAX_NODES: u64 = 1000;
const MAX_POOLS: u32 = 100;

/// Returns the releases on offer, newest first. What AKS offers a cluster as an upgrade is open to it, whatever the
/// location's list says of new clusters. Without that list, a new cluster's release is left for AKS to check.
fn releases(versions: &Versions, spec: &Spec, existing: Option<&ManagedStatus>) -> Vec<ReleaseOffer> {
    let open = match existing {
        Some(status) => status.upgrades.clone(),
        None => spec.release.filter(|_| versions.are_hidden).into_iter().collect(),
    };
    let mut offers = versions.offers.clone();
    offers.retain(|offer| !open.contains(&offer.release));
    offers.extend(open.into_iter().map(|release| ReleaseOffer { release, obstacle: None }));
    offers.sort_by_key(|offer| std::cmp::Reverse(offer.release));
    offers
}

/// Returns what AKS offers for the spec. `defaults` holds the connection's location and resource group.
pub fn capabilities(
    versions: &Versions,
    defaults: &AksOptions,
    spec: &Spec,
    existing: Option<&ManagedStatus>,
) -> Capabilities {
    let fixed_option = |field, default: &Option<String>| {
        Offer::new(field, default.as_deref().unwrap_or_default()).fixed(true)
    };
    // These fields of other providers are accepted and translated, but a form does not show them.
    let translated = |field| Offer { is_shown: false, ..Offer::new(field, "") };
    let suggestions = machines::known().map(|machine| machine.name).collect();
    Capabilities {
        releases: releases(versions, spec, existing),
        default_release: versions.newest(),
        fields: vec![
            fixed_option(Field::Location, &defaults.location),
            fixed_option(Field::ResourceGroup, &defaults.resource_group),
        ],
        pool_fields: vec![
            Offer::new(PoolField::Count, 1).within(0, MAX_NODES, 1),
            translated(PoolField::Cores),
            translated(PoolField::Memory),
            Offer { suggestions, ..Offer::new(PoolField::MachineType, machines::DEFAULT).fixed(true) },
            Offer::new(PoolField::Storage, "AKS chooses").within(30 * GIB, 2048 * GIB, GIB).fixed(true),
            Offer::new(PoolField::StorageType, "AKS chooses").among(["Managed", "Ephemeral"]).fixed(true),
            Offer::new(PoolField::Mode, "automatic").among(PoolMode::NAMES),
            Offer::new(PoolField::MinCount, "off").within(0, MAX_NODES, 1),
            Offer::new(PoolField::MaxCount, "off").within(1, MAX_NODES, 1),
            Offer::new(PoolField::Labels, ""),
            Offer::new(PoolField::Taints, ""),
            translated(PoolField::MinNodes),
            translated(PoolField::MaxNodes),
        ],
        max_pools: Some(MAX_POOLS),
        ..Capabilities::default()
    }
}
