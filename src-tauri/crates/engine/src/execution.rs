//! Carries out a plan under the cluster's lock, recording intent before each act.

use std::time::Duration;

use skerry_core::names::check_cluster_name;
use skerry_core::plan::edit::spec_after_failure;
use skerry_core::plan::{Change, Plan};
use skerry_core::progress::Progress;
use skerry_core::release::Release;
use skerry_core::{Code, Error, Result};
use tokio::task::JoinHandle;

use crate::lock::ClusterLock;
use crate::operation::{OperationKind, Origin, Step, word};
use crate::recorder::Recorder;
use crate::store::{NewOperation, Phase, Record};
use crate::{Approval, Engine, Request, home};

/// A reader that looks for interrupted work holds a free lock for an instant.
const LOCK_ATTEMPTS: u32 = 15;
const LOCK_PAUSE: Duration = Duration::from_millis(20);

/// A plan and what it is about.
pub(crate) struct Job {
    pub kind: OperationKind,
    pub plan: Plan,
    pub record: Record,
    /// The record that `record` takes the place of.
    pub previous: Option<Record>,
}

/// An operation that has started. It goes on if this is dropped.
pub struct Running {
    pub id: u32,
    task: JoinHandle<Result<()>>,
}

impl Running {
    pub async fn outcome(self) -> Result<()> {
        self.task.await.unwrap_or_else(|panic| {
            Err(Error::new(Code::Interrupted, format!("Skerry broke down: {panic}.")))
        })
    }
}

impl Job {
    /// The plan's changes, in the groups that a provider takes them in.
    fn stages(&self) -> Vec<Vec<Change>> {
        let changes: Vec<_> = self.plan.actions.iter().map(|action| action.change.clone()).collect();
        let stands_alone = |change: &Change| {
            matches!(change, Change::Create | Change::Delete | Change::Forget | Change::Stop)
        };
        changes.chunk_by(|one, next| !stands_alone(one) && !stands_alone(next)).map(Vec::from).collect()
    }
}

impl Engine {
    /// Plans the request again under the cluster's lock, and starts the plan if the approval covers it.
    /// Nothing runs if the plan is empty.
    pub async fn start(
        &self,
        request: &Request,
        approval: &Approval,
        origin: Origin,
    ) -> Result<(Plan, Option<Running>)> {
        // A name that is not valid must not become a lock's path; planning refuses it.
        let lock = match check_cluster_name(request.name()) {
            Ok(()) => Some(self.lock(request.name()).await?),
            Err(_) => None,
        };
        let job = self.prepare(request).await?;
        approval.check(&job.plan)?;
        if approval.switch_context {
            self.rehearse_merge(&job.record).await?;
        }
        if job.plan.actions.is_empty() {
            // Whatever was interrupted turns out to have got all the way.
            self.store.dismiss_interrupted(request.name())?;
            return Ok((job.plan, None));
        }
        Ok((job.plan.clone(), Some(self.launch(job, approval.switch_context, origin, lock)?)))
    }

    async fn lock(&self, name: &str) -> Result<ClusterLock> {
        for _ in 0..LOCK_ATTEMPTS {
            if let Some(lock) = ClusterLock::try_take(&self.home, name)? {
                self.mark_interrupted(name, &lock)?;
                return Ok(lock);
            }
            tokio::time::sleep(LOCK_PAUSE).await;
        }
        Err(self.busy(name))
    }

    pub(crate) fn busy(&self, name: &str) -> Error {
        let running = self
            .store
            .running_operations()
            .unwrap_or_default()
            .into_iter()
            .find(|operation| operation.cluster == name);
        let work = running.as_ref().map_or_else(|| "change".into(), |operation| word(operation.kind));
        let remedy = match running.is_some_and(|operation| operation.cancellable) {
            true => format!("Wait for it to end, or run `skerry cancel {name}`."),
            false => "Wait for it to end.".into(),
        };
        Error::new(Code::Busy, format!("{name} is busy: another {work} is under way.")).remedy(remedy)
    }

    fn launch(&self, job: Job, switch: bool, origin: Origin, lock: Option<ClusterLock>) -> Result<Running> {
        let provider = self.provider(&job.record.cluster.spec)?;
        let target = self.target_of(&job.record);
        let steps: Vec<_> =
            job.stages().iter().flat_map(|stage| provider.steps(&target, stage)).map(Step::pending).collect();
        let id = self.store.start_operation(&NewOperation {
            cluster: &job.record.cluster,
            kind: job.kind,
            origin,
            actions: job.plan.actions.iter().map(|action| action.summary.as_str()).collect(),
            steps: &steps,
        })?;
        let timeout = job
            .record
            .cluster
            .spec
            .timeouts
            .create
            .filter(|_| job.record.phase == Phase::Creating && job.kind != OperationKind::Delete);
        let recorder = Recorder::new(self.clone(), id, steps, timeout, job.kind.is_cancellable());
        let engine = self.clone();
        let task = tokio::spawn(async move {
            let outcome = engine.execute(&job, &recorder).await;
            let name = &job.record.cluster.name;
            if job.kind != OperationKind::Delete {
                engine.settle_exports(name, &recorder).await;
            }
            if outcome.is_ok() {
                engine.hand_over(name, job.kind == OperationKind::Create, switch, &recorder).await;
            }
            engine.sweep_exports(name, &recorder).await;
            let recorded = recorder.end(&outcome);
            drop(lock);
            outcome.and(recorded)
        });
        Ok(Running { id, task })
    }

    async fn execute(&self, job: &Job, recorder: &Recorder) -> Result<()> {
        let Job { plan, record, previous, .. } = job;
        for warning in &plan.warnings {
            recorder.notice(warning);
        }
        let describe = |action: &skerry_core::plan::Action| {
            [std::slice::from_ref(&action.summary), &action.details].concat().join("\n  ")
        };
        recorder.log("plan", &plan.actions.iter().map(describe).collect::<Vec<_>>().join("\n"));
        for stage in job.stages() {
            match (stage.as_slice(), previous) {
                ([Change::Create], _) => self.make(record.clone(), recorder).await?,
                ([Change::Delete], Some(replaced)) => {
                    if replaced.phase == Phase::Made {
                        self.provider(&record.cluster.spec)?
                            .prepare(&self.target_of(record), recorder)
                            .await?;
                    }
                    self.remove(replaced, recorder).await?;
                }
                ([change @ (Change::Delete | Change::Forget)], _) => {
                    if *change == Change::Delete {
                        self.tear_down(record, recorder).await?;
                    }
                    // An editor fails on a setting whose file has gone.
                    self.withdraw_all(&record.cluster.name, recorder).await;
                    self.drop_record(record)?;
                }
                (changes, _) => self.change(record, previous.as_ref(), changes, recorder).await?,
            }
        }
        Ok(())
    }

    async fn change(
        &self,
        record: &Record,
        previous: Option<&Record>,
        changes: &[Change],
        recorder: &Recorder,
    ) -> Result<()> {
        let (provider, target) = (self.provider(&record.cluster.spec)?, self.target_of(record));
        self.store.save_record(record)?;
        let Err(mut error) = provider.perform(&target, changes, recorder).await else { return Ok(()) };
        recorder.abandon();
        if error.log.is_empty() && matches!(error.code, Code::Timeout | Code::Provider) {
            error.log = provider.explain(&target, recorder).await;
        }
        if let (Some(previous), Ok(found)) = (previous, self.inspect(record).await) {
            let mut kept = Record { revision: record.revision + 1, ..previous.clone() };
            kept.cluster.spec = spec_after_failure(&previous.cluster.spec, &record.cluster.spec, &found);
            self.store.save_record(&kept)?;
        }
        Err(error)
    }

    /// Ends with a usable cluster or with nothing.
    async fn make(&self, mut record: Record, recorder: &Recorder) -> Result<()> {
        let provider = self.provider(&record.cluster.spec)?;
        let target = self.target_of(&record);
        self.store.save_record(&record)?;
        let making = async {
            home::make_private_folder(&target.folder)?;
            provider.perform(&target, &[Change::Create], recorder).await?;
            self.keep_own_kubeconfig(&record.cluster.name, &self.credentials(&record).await?)?;
            // The release is chosen once: later plans compare against what was really made.
            let made =
                provider.survey(&[]).await?.clusters.into_iter().find(|observed| observed.id == record.id);
            record.cluster.spec.release = made.and_then(|observed| Release::of_version(&observed.version?));
            self.store.save_record(&Record { phase: Phase::Made, ..record.clone() })
        };
        let Err(mut error) = making.await else { return Ok(()) };
        recorder.abandon();
        let telling = provider.explain(&target, recorder).await;
        if error.log.is_empty() && error.code != Code::Cancelled {
            error.log = telling;
        }
        recorder.notice(&match self.remove(&record, recorder).await {
            Ok(()) => "Nothing was left behind.".into(),
            Err(failure) => format!(
                "Its remains could not be removed; delete {} to finish. {failure}",
                record.cluster.name
            ),
        });
        Err(error)
    }

    async fn remove(&self, record: &Record, recorder: &Recorder) -> Result<()> {
        self.tear_down(record, recorder).await?;
        self.drop_record(record)
    }

    async fn tear_down(&self, record: &Record, recorder: &Recorder) -> Result<()> {
        self.store.save_record(&Record { phase: Phase::Deleting, ..record.clone() })?;
        self.provider(&record.cluster.spec)?
            .perform(&self.target_of(record), &[Change::Delete], recorder)
            .await
    }

    fn drop_record(&self, record: &Record) -> Result<()> {
        home::remove_folder(&self.home.cluster_folder(&record.cluster.name))?;
        self.store.remove_record(&record.id)
    }
}
