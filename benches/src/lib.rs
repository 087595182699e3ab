//! The workloads that `cargo bench` and `cargo xtask bench` time.
//!
//! A [`Workload`] is a name and a recipe. Nothing is fitted or allocated until it is prepared.

pub mod adaptive;
mod breadth;
mod control;
mod fitting;
mod mpc;
mod mppi;
mod problems;
mod riccati;

use std::path::PathBuf;
use std::rc::Rc;

/// The result of preparing a workload. Any error will do, since it is only ever shown.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One run of a workload per call.
pub type Job = Box<dyn FnMut()>;

/// What the workloads may take from outside.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// A folder with the very matrices that the peers were timed on, as `WORKLOAD.json`. Without
    /// it, the matrices are drawn from the same distributions.
    pub problems: Option<PathBuf>,
    /// A `klift` program, to time ticks through `klift control` too.
    pub program: Option<PathBuf>,
}

/// Something to time.
pub struct Workload {
    /// `GROUP/CASE`.
    pub name: String,
    /// The peers' name for the workload that this one is compared with.
    pub peers: Option<String>,
    /// The `f32` operations that a run takes if nothing is skipped, where that is known.
    pub operations: Option<usize>,
    recipe: Box<dyn Fn() -> Result<Job>>,
}

impl Workload {
    fn new(name: impl Into<String>, recipe: impl Fn() -> Result<Job> + 'static) -> Self {
        Self { name: name.into(), peers: None, operations: None, recipe: Box::new(recipe) }
    }

    fn against(self, peers: impl Into<String>) -> Self {
        Self { peers: Some(peers.into()), ..self }
    }

    /// Does everything that is not to be timed.
    pub fn prepare(&self) -> Result<Job> {
        (self.recipe)()
    }
}

/// Every workload.
pub fn workloads(sources: Sources) -> Vec<Workload> {
    let sources = Rc::new(sources);
    let groups = [
        mppi::workloads(&sources),
        mpc::workloads(&sources),
        riccati::workloads(&sources),
        adaptive::workloads(),
        fitting::workloads(),
        breadth::workloads(),
    ];
    groups.into_iter().flatten().collect()
}
