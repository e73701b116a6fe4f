//! A cluster from a template in one click: claimed from a ready pool if one has it, and otherwise created.

use skerry_core::error::LogError;
use skerry_core::spec::Spec;
use skerry_core::spec::draft::Draft;
use skerry_core::spec::values::Seconds;
use skerry_core::text::listed;
use skerry_core::{Code, Result};
use skerry_engine::{Approval, Claim, Claimed, Engine, Origin, Overview, Request, Template, time_left};

use super::label::shortened;
use crate::app::{App, UiIntent, operations};
use crate::host::{MenuEntry, TrayAction};

/// What a click on a template would give the user.
pub(crate) struct QuickOffer {
    template: String,
    /// The lifetime of the cluster, or `None` if it is kept.
    ttl: Option<Seconds>,
    /// Whether a ready pool has such a cluster.
    is_ready: bool,
    /// The connection that would bill the cluster, if any would.
    billed_connection: Option<String>,
}

impl QuickOffer {
    pub(super) fn new(engine: &Engine, overview: &Overview, template: &Template) -> Self {
        let draft = engine.quick_draft(&template.name).or_debug("making a draft from a template");
        let spec = draft.map_or_else(|| template.spec.clone(), |draft| draft.read().0.spec);
        let pool = engine
            .pool_for(&spec)
            .and_then(|name| overview.ready_pools.iter().find(|pool| pool.name == name));
        Self {
            template: template.name.clone(),
            ttl: pool.and_then(|pool| pool.spec.ttl).or(spec.ttl),
            is_ready: pool.is_some(),
            billed_connection: engine.is_managed(&spec).then(|| spec.connection().to_owned()),
        }
    }

    pub(super) fn menu_entry(&self) -> MenuEntry {
        let mut terms = Vec::new();
        if self.is_ready {
            terms.push("ready now".to_owned());
        }
        terms.push(self.ttl.map_or("kept".to_owned(), |ttl| format!("for {ttl}")));
        if let Some(connection) = &self.billed_connection {
            terms.push(format!("billed, on {}", shortened(connection)));
        }
        let label = format!("Create: {} ({})", self.template, listed(terms));
        MenuEntry::Item(label, TrayAction::QuickCreate(self.template.clone()))
    }
}

/// Claims a cluster like the template's if a pool has one ready, and otherwise starts creating one.
pub(super) async fn claim_or_create(app: &App, template: &str) -> Result<()> {
    let engine = app.engine()?;
    let draft = engine.quick_draft(template)?;
    let spec = draft.read().0.spec;
    if let Some(claimed) = claim_without_waiting(engine, &spec).await {
        notify_of_claim(app, claimed);
        return Ok(());
    }
    create_or_ask(app, draft).await
}

/// Starts creating the cluster. A plan that needs approval, as that of an imported snapshot may, shows in the form.
pub(super) async fn create_or_ask(app: &App, draft: Draft) -> Result<()> {
    let request = Request::Create(draft.clone().into());
    match operations::start(app, request, Approval::default(), Origin::Tray).await {
        Err(error) if error.code == Code::NeedsApproval => {
            app.show_intent(UiIntent::CreateQuestion { draft: Box::new(draft) });
            Ok(())
        }
        outcome => outcome,
    }
}

async fn claim_without_waiting(engine: &Engine, spec: &Spec) -> Option<Claimed> {
    let pool = engine.pool_for(spec)?;
    let claim =
        Claim { pool: &pool, patience: Seconds(0), default_ttl: spec.ttl, lease: None, origin: Origin::Tray };
    engine.claim(claim, || {}).await.or_log("claiming a cluster instead of creating one")
}

fn notify_of_claim(app: &App, claimed: Claimed) {
    let mut lines = Vec::new();
    if let Some(end) = &claimed.expires_at {
        lines.push(format!("It will be deleted in {}.", time_left(end)));
    }
    lines.extend(claimed.notices);
    app.notify(&format!("{} is ready", claimed.name), &lines.join("\n"));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label(offer: QuickOffer) -> String {
        let MenuEntry::Item(label, _) = offer.menu_entry() else { panic!("an offer can be clicked") };
        label
    }

    #[test]
    fn an_offer_states_its_terms() {
        let plain =
            QuickOffer { template: "Small".into(), ttl: None, is_ready: false, billed_connection: None };
        assert_eq!(label(plain), "Create: Small (kept)");
        let billed = QuickOffer {
            template: "Cloud".into(),
            ttl: Some(Seconds(7200)),
            is_ready: true,
            billed_connection: Some("work".into()),
        };
        assert_eq!(label(billed), "Create: Cloud (ready now, for 2h, billed, on work)");
    }
}
