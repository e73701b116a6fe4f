//! Finds out what applying one object would do, by the API server's own dry run.

use serde_json::Value;
use skerry_core::error::ValueError;
use skerry_core::plan::Impact;
use skerry_core::text::printable;
use skerry_kubernetes::object::ObjectKey;
use skerry_kubernetes::{ApiError, ApiResult, WriteMode};

use super::diff::{Difference, NOT_RUNNING, difference, holds_data, narrowed, without_volatile_fields};
use crate::cluster::api::Api;
use crate::cluster::ownership;
use crate::cluster::replacement::{self, Creator};
use crate::health::objects::has_condition;

const REMEDY: &str = "Correct it in the add-on.";

/// What applying an object would do.
pub enum Verdict {
    /// It would change nothing.
    Same,
    Differs(Box<Difference>),
    /// The server would not take it.
    Refused(ValueError),
}

impl Verdict {
    fn differs(difference: Difference) -> Self {
        Self::Differs(Box::new(difference))
    }

    fn refused(key: &ObjectKey, cause: &str, remedy: &str) -> Self {
        let message = format!("The cluster refuses {key}: {}.", cause.trim_end_matches('.'));
        Self::Refused(ValueError::new(printable(&message), remedy))
    }

    /// Returns the verdict for an object that is deleted and created again, for this reason.
    fn replacement(live: &Value, wanted: &Value, reason: String) -> Self {
        // Only its controller knows what a custom resource stands for, which may be a database.
        let loses_data = holds_data(live) || !ObjectKey::of(live).is_builtin();
        let mut change = difference(Some(&narrowed(live, wanted)), Some(wanted), Some(reason));
        change.diff.may_be_billed |= difference(None, Some(wanted), None).diff.may_be_billed;
        Self::differs(Difference {
            impact: if loses_data { Impact::Destructive } else { Impact::Disruptive },
            is_replacement: true,
            bound_to: replacement::bound_to(live),
            ..change
        })
    }

    pub fn is_replacement(&self) -> bool {
        matches!(self, Self::Differs(difference) if difference.is_replacement)
    }
}

/// The result of comparing one object with the cluster.
pub struct Comparison {
    pub verdict: Verdict,
    /// A phrase for each field that is left to a controller.
    pub yielded_fields: Vec<String>,
}

impl From<Verdict> for Comparison {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, yielded_fields: Vec::new() }
    }
}

/// The circumstances in which one object is compared with the cluster.
pub struct DryRun<'a> {
    /// The connection to the cluster, if it runs.
    pub api: Option<&'a Api>,
    /// The field manager that would store the object.
    pub manager: &'a str,
    /// Whether fields that controllers have taken over are left to them.
    pub yields_fields: bool,
    /// Whether the plan changes a CRD first, which may make good what the server refuses now.
    pub plan_changes_crds: bool,
    /// Whether the add-on depends on others. One of them may be an operator that defines its kinds when it runs.
    pub has_dependencies: bool,
    pub creator: Creator,
}

impl DryRun<'_> {
    /// Compares the object that the add-on wants with the one that the cluster has.
    pub async fn compare(&self, wanted: &Value) -> ApiResult<Comparison> {
        let Some(api) = self.api else {
            return Ok(Verdict::differs(difference(None, Some(wanted), Some(NOT_RUNNING.into()))).into());
        };
        let key = ObjectKey::of(wanted);
        let kind_may_come = key.group().contains('.') && (self.plan_changes_crds || self.has_dependencies);
        if !kind_may_come && api.client.is_namespaced(&key).await?.is_none() {
            let reason = format!(
                "it knows no such kind in {}, and no add-on before this one brings it",
                key.api_version
            );
            return Ok(Verdict::refused(&key, &reason, REMEDY).into());
        }

        let live = api.client.get(&key).await?;
        let mut object = wanted.clone();
        let yielded_fields = match &live {
            Some(live) if self.yields_fields => ownership::yield_fields(&mut object, live),
            _ => Vec::new(),
        };
        let verdict = match api.apply(&object, live.as_ref(), self.manager, WriteMode::DryRun).await {
            Ok(result) => judge_result(&object, live.as_ref(), &result),
            Err(error) => {
                if let Some(live) = &live
                    && replacement::would_help(api, wanted, self.manager, &error).await?
                {
                    return Ok(self.replace(api, live, wanted, error.first_line()).await?.into());
                }
                self.judge_error(&object, live.as_ref(), error)?
            }
        };
        Ok(Comparison { verdict, yielded_fields })
    }

    /// Returns the verdict for an object that has to be replaced. `cause` is why it cannot stay.
    pub async fn replace(&self, api: &Api, live: &Value, wanted: &Value, cause: &str) -> ApiResult<Verdict> {
        let key = ObjectKey::of(wanted);
        if let Some(remedy) = replacement::blocker(api, &key, self.creator).await? {
            return Ok(Verdict::refused(&key, cause, &remedy));
        }
        let reason = if key.is("Job") {
            "a Job cannot change, so it is deleted and run again".into()
        } else {
            format!("it is deleted and made again{}: {cause}", replacement::consequence(&key))
        };
        Ok(Verdict::replacement(live, wanted, reason))
    }

    /// Returns the verdict for an object whose dry run has failed, where a replacement would not help.
    fn judge_error(&self, object: &Value, live: Option<&Value>, error: ApiError) -> ApiResult<Verdict> {
        if matches!(error.status, None | Some(401)) {
            return Err(error);
        }
        let live = live.map(|live| narrowed(live, object));
        // An object that already matches has not drifted, even if a webhook that is down fails its dry run.
        if matches!(error.status, Some(403 | 500..)) && live.as_ref() == Some(object) {
            return Ok(Verdict::Same);
        }
        let key = ObjectKey::of(object);
        if error.is_invalid() && (key.is_builtin() || !self.plan_changes_crds) {
            return Ok(Verdict::refused(&key, &error.message, REMEDY));
        }
        Ok(Verdict::differs(difference(live.as_ref(), Some(object), Some(error.message))))
    }
}

/// Returns the verdict for an object that the server would store as `result`.
fn judge_result(object: &Value, live: Option<&Value>, result: &Value) -> Verdict {
    // In the diff of a new object, the server's defaults would bury what was written.
    let Some(live) = live else { return Verdict::differs(difference(None, Some(object), None)) };
    if ObjectKey::of(object).is("Job") && has_condition(live, "Failed") {
        Verdict::replacement(live, object, "it has failed, so it is deleted and run again".into())
    } else if without_volatile_fields(result) == without_volatile_fields(live) {
        Verdict::Same
    } else {
        Verdict::differs(difference(Some(live), Some(result), None))
    }
}
