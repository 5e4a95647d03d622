//! Tasks that follow parameters: each parameter of a [`Component`] has one for as long as the node serves.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use pillarbox_control::Escaped;
use pillarbox_control::api::WorkerStatus;
use pillarbox_core::ParameterKey;
use serde_json::Value as Json;
use tokio::task::JoinHandle;
use tracing::warn;

use crate::links;
use crate::local::Bell;
use crate::node::Node;

const COMPONENTS: &[&Component] = &[&crate::push::COMPONENT, &links::SHOVELS, &links::UPSTREAMS, &links::UPSTREAM_SETS];

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub type Task = Pin<Box<dyn Future<Output = anyhow::Result<()>> + Send>>;

/// One kind of parameter.
pub struct Component {
    pub name: &'static str,
    /// RabbitMQ refuses a file with a component that it does not know, so the others are exported in a section apart.
    pub known_to_rabbitmq: bool,
    /// Says what is wrong with a value. It must quote no secret.
    pub check: fn(&Json) -> Result<(), String>,
    /// What else an administrator who sets one should hear of at once. An import does not ask.
    pub check_here: fn(&Node, &ParameterKey, &Json) -> Result<(), String>,
    /// Writes into a checked value what it leaves to the vhost that it is given for, before it is stored.
    pub complete: fn(&mut Json, &str),
    pub without_secrets: fn(&Json) -> Json,
    /// The task is dropped when its parameter changes or goes. After an error it is started again, and after `Ok` not.
    pub run: fn(Job) -> Task,
}

pub fn component(name: &str) -> Option<&'static Component> {
    COMPONENTS.iter().copied().find(|component| component.name == name)
}

#[derive(Clone)]
pub struct Job {
    pub node: Arc<Node>,
    pub key: ParameterKey,
    pub value: Arc<Json>,
    status: Arc<Mutex<WorkerStatus>>,
}

impl Job {
    /// What administrators see. Hold it only for a moment.
    pub fn status(&self) -> MutexGuard<'_, WorkerStatus> {
        self.status.lock()
    }

    /// Shows a problem, and logs it unless it repeats the last. It must quote no secret.
    pub fn report(&self, problem: String) {
        let ParameterKey { component, vhost, name } = &self.key;
        if self.status().problem.replace(problem.clone()).as_ref() != Some(&problem) {
            warn!("{component} '{}' in vhost '{}': {}", Escaped(name), Escaped(vhost), Escaped(problem));
        }
    }
}

/// The status of each worker of a node.
#[derive(Default)]
pub struct Workers(Mutex<BTreeMap<ParameterKey, Arc<Mutex<WorkerStatus>>>>);

impl Workers {
    pub fn status(&self, key: &ParameterKey) -> WorkerStatus {
        self.0.lock().get(key).map(|status| status.lock().clone()).unwrap_or_default()
    }
}

/// Starts and stops tasks as parameters change. They end with the node's runtime.
pub async fn supervise(node: Arc<Node>) {
    let bell = Arc::new(Bell::default());
    node.shard.watch_parameters(bell.waker());
    let mut running: BTreeMap<ParameterKey, (Arc<Json>, JoinHandle<()>)> = BTreeMap::new();
    loop {
        let wanted: BTreeMap<_, _> =
            node.shard.topology().vhost_parameters().map(|(key, value)| (key, value.clone())).collect();
        let outdated: Vec<_> = running.extract_if(.., |key, (value, _)| wanted.get(key) != Some(&**value)).collect();
        for (key, (_, task)) in outdated {
            task.abort();
            // What it holds must be back in the queue before its successor starts.
            let _ = task.await;
            node.workers.0.lock().remove(&key);
        }
        for (key, value) in wanted {
            let Some(component) = component(&key.component).filter(|_| !running.contains_key(&key)) else { continue };
            let job = Job { node: node.clone(), key: key.clone(), value: Arc::new(value), status: Arc::default() };
            node.workers.0.lock().insert(key.clone(), job.status.clone());
            running.insert(key, (job.value.clone(), tokio::spawn(keep_running(component, job))));
        }
        bell.rung().await;
    }
}

async fn keep_running(component: &'static Component, job: Job) {
    let mut pause = FIRST_PAUSE;
    loop {
        let began = Instant::now();
        let result = (component.run)(job.clone()).await;
        job.status().running = false;
        match result {
            Err(error) if job.node.is_serving() => job.report(format!("{error:#}")),
            _ => return,
        }
        pause = if began.elapsed() > LONGEST_PAUSE { FIRST_PAUSE } else { pause };
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}
