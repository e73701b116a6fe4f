//! Carries out a plan under the cluster's lock, recording intent before each act.

use std::time::Duration;

use skerry_core::draft::Draft;
use skerry_core::names::check_cluster_name;
use skerry_core::plan::{Change, Plan};
use skerry_core::progress::Progress;
use skerry_core::release::Release;
use skerry_core::{Code, Error, Result};
use tokio::task::JoinHandle;

use crate::lock::ClusterLock;
use crate::operation::{OperationKind, Origin, Step, word};
use crate::recorder::Recorder;
use crate::store::{NewOperation, Phase, Record};
use crate::{Engine, home};

/// A reader that looks for interrupted work holds a free lock for an instant.
const LOCK_ATTEMPTS: u32 = 15;
const LOCK_PAUSE: Duration = Duration::from_millis(20);

/// A plan and what it is about.
pub(crate) struct Job {
    pub kind: OperationKind,
    pub plan: Plan,
    pub record: Record,
    /// The cluster that the plan deletes to make room for `record`.
    pub replaced: Option<Record>,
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

impl Engine {
    /// Returns as soon as the create is under way.
    pub async fn create(&self, draft: &Draft, origin: Origin) -> Result<Running> {
        let name = draft.name.trim();
        // A name that is not valid must not become a lock's path; planning refuses it.
        let lock = match check_cluster_name(name) {
            Ok(()) => Some(self.lock(name).await?),
            Err(_) => None,
        };
        self.launch(self.plan_create(draft, &mut Vec::new()).await?, origin, lock)
    }

    /// `forget` allows dropping the record of a cluster whose engine does not answer.
    pub async fn delete(&self, name: &str, forget: bool, origin: Origin) -> Result<Running> {
        check_cluster_name(name).map_err(|_| self.no_such_cluster(name))?;
        let lock = self.lock(name).await?;
        self.launch(self.plan_delete(name, forget).await?, origin, Some(lock))
    }

    pub(crate) async fn lock(&self, name: &str) -> Result<ClusterLock> {
        for _ in 0..LOCK_ATTEMPTS {
            if let Some(lock) = ClusterLock::try_take(&self.home, name)? {
                self.mark_interrupted(name, &lock)?;
                return Ok(lock);
            }
            tokio::time::sleep(LOCK_PAUSE).await;
        }
        let running =
            self.store.running_operations()?.into_iter().find(|operation| operation.cluster == name);
        let work = running.as_ref().map_or_else(|| "change".into(), |operation| word(operation.kind));
        let remedy = match running.is_some_and(|operation| operation.cancellable) {
            true => format!("Wait for it to end, or run `skerry cancel {name}`."),
            false => "Wait for it to end.".into(),
        };
        Err(Error::new(Code::Busy, format!("{name} is busy: another {work} is under way.")).remedy(remedy))
    }

    pub(crate) fn launch(&self, job: Job, origin: Origin, lock: Option<ClusterLock>) -> Result<Running> {
        let provider = self.provider(&job.record.cluster.spec)?;
        let target = self.target_of(&job.record);
        let names = job.plan.actions.iter().flat_map(|action| provider.steps(&target, &action.change));
        let steps: Vec<_> = names.map(Step::pending).collect();
        let id = self.store.start_operation(&NewOperation {
            cluster: &job.record.cluster,
            kind: job.kind,
            origin,
            actions: job.plan.actions.iter().map(|action| action.summary.as_str()).collect(),
            steps: &steps,
        })?;
        let timeout = job.record.cluster.spec.timeouts.create.filter(|_| job.kind == OperationKind::Create);
        let recorder = Recorder::new(self.clone(), id, steps, timeout, job.kind.is_cancellable());
        let engine = self.clone();
        let task = tokio::spawn(async move {
            let outcome = engine.execute(job, &recorder).await;
            let recorded = recorder.end(&outcome);
            drop(lock);
            outcome.and(recorded)
        });
        Ok(Running { id, task })
    }

    async fn execute(&self, job: Job, recorder: &Recorder) -> Result<()> {
        let Job { plan, record, replaced, .. } = job;
        for warning in &plan.warnings {
            recorder.notice(warning);
        }
        for action in &plan.actions {
            recorder
                .log("plan", &[std::slice::from_ref(&action.summary), &action.details].concat().join("\n  "));
            match action.change {
                Change::Create => self.make(record.clone(), recorder).await?,
                Change::Delete => self.remove(replaced.as_ref().unwrap_or(&record), recorder).await?,
                Change::Forget => self.drop_record(&record)?,
            }
        }
        Ok(())
    }

    /// Ends with a usable cluster or with nothing.
    async fn make(&self, mut record: Record, recorder: &Recorder) -> Result<()> {
        let provider = self.provider(&record.cluster.spec)?;
        let target = self.target_of(&record);
        self.store.save_record(&record)?;
        let making = async {
            home::make_private_folder(&target.folder)?;
            provider.perform(&target, &Change::Create, recorder).await?;
            home::write_private(
                &self.home.kubeconfig(&record.cluster.name),
                &provider.kubeconfig(&target).await?,
            )?;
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
        self.store.save_record(&Record { phase: Phase::Deleting, ..record.clone() })?;
        self.provider(&record.cluster.spec)?
            .perform(&self.target_of(record), &Change::Delete, recorder)
            .await?;
        self.drop_record(record)
    }

    fn drop_record(&self, record: &Record) -> Result<()> {
        home::remove_folder(&self.home.cluster_folder(&record.cluster.name))?;
        self.store.remove_record(&record.id)
    }
}
