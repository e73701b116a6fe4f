//! Manages the settings and the templates, and makes drafts from them.

use skerry_core::Result;
use skerry_core::provider::{Demand, Diagnosis};
use skerry_core::spec::draft::{CopiedDraft, Draft, PoolDraft};
use skerry_docker::NodeImageDownload;

use crate::facade::engine::Engine;
use crate::settings::Setting;
use crate::state::store::templates::Template;

impl Engine {
    /// Returns all settings with their values.
    pub fn settings(&self) -> Result<Vec<Setting>> {
        self.settings.settings()
    }

    /// Returns the setting with that name.
    pub fn setting(&self, name: &str) -> Result<Setting> {
        self.settings.setting(name)
    }

    /// Changes a setting to one of its choices, or to a text if it takes one.
    pub fn change_setting(&self, name: &str, value: &str) -> Result<()> {
        self.settings.change_setting(name, value)
    }

    /// Does what [`Self::change_setting`] does, and ends at once whatever part of the pull-through cache that turns off.
    /// Otherwise it would run until the next node boots.
    pub async fn apply_setting(&self, name: &str, value: &str) -> Result<()> {
        self.change_setting(name, value)?;
        self.connections.follow_setting(name).await;
        Ok(())
    }

    /// Checks Docker on this computer as [`crate::diagnose`] does, but with the node image that the settings name.
    pub async fn diagnose(&self, demand: Demand) -> Diagnosis {
        self.connections.diagnose(demand).await
    }

    /// Returns what a create on Docker downloads if its spec names neither a release nor an image. It fails if that
    /// image cannot be had.
    pub async fn node_image_download(&self) -> Result<NodeImageDownload> {
        self.connections.node_image_download().await
    }

    /// Returns the saved templates.
    pub fn templates(&self) -> Result<Vec<Template>> {
        self.templates.templates()
    }

    /// Reads a draft as a template, whose name is the draft's. A template is checked against a connection only when it
    /// is used.
    pub fn check_template(&self, draft: &Draft, replacing: Option<&str>) -> Result<Template> {
        self.templates.check_template(draft, replacing)
    }

    /// Saves a draft as a template, in the place of the one called `replacing` if that is given.
    pub fn save_template(&self, draft: &Draft, replacing: Option<&str>) -> Result<Template> {
        self.templates.save_template(draft, replacing)
    }

    /// Deletes a template, and returns it.
    pub fn delete_template(&self, name: &str) -> Result<Template> {
        self.templates.delete_template(name)
    }

    /// Returns the node pools that a template has on a connection. “Three nodes” is stored as two workers beside a
    /// control plane. At a managed service the control plane is no node, so it gets a third worker, unless its pools
    /// were edited.
    pub fn template_pools(&self, template: &str, connection: &str) -> Result<Vec<PoolDraft>> {
        self.templates.template_pools(template, connection)
    }

    /// Returns a draft with a free name, and with the template's spec or else the defaults.
    pub fn new_draft(&self, template: Option<&str>) -> Result<Draft> {
        self.templates.new_draft(template)
    }

    /// Returns a new draft whose node pools are fitted to the connection that it is going to.
    pub fn new_draft_for(&self, template: Option<&str>, connection: Option<&str>) -> Result<Draft> {
        self.templates.new_draft_for(template, connection)
    }

    /// Returns the draft that the window and the tray start from. A template that was saved keeps its own lifetime, or
    /// its lack of one. Any other draft gets the lifetime that the settings propose.
    pub fn proposed_draft(&self, template: Option<&str>) -> Result<Draft> {
        self.templates.proposed_draft(template)
    }

    /// Returns the cluster's spec under a free name, and without what would keep a second cluster from running.
    pub fn duplicate_draft(&self, cluster: &str) -> Result<CopiedDraft> {
        self.templates.duplicate_draft(self.inventory.spec(cluster)?)
    }

    /// Returns the cluster's spec as the draft of a template.
    pub fn template_draft(&self, cluster: &str) -> Result<CopiedDraft> {
        Ok(CopiedDraft::template(&self.inventory.spec(cluster)?))
    }

    /// Returns the draft of a ready pool with a free name, whose members are like `draft` but for their fixed ports.
    /// `template` is the name of the template that the draft was made from.
    pub fn ready_pool_draft(&self, template: &str, draft: &Draft) -> Result<CopiedDraft> {
        self.templates.ready_pool_draft(template, draft)
    }

    /// Returns the [`Self::proposed_draft`] of a template.
    pub fn quick_draft(&self, template: &str) -> Result<Draft> {
        self.templates.proposed_draft(Some(template))
    }
}
