//! Every workload under criterion, which compares a run with the one before.

use criterion::Criterion;
use klift_benches::{Sources, workloads};

/// Criterion's least, since some workloads take seconds.
const SAMPLES: usize = 10;

fn main() {
    let mut criterion = Criterion::default().sample_size(SAMPLES).configure_from_args();
    for workload in workloads(Sources::default()) {
        let mut job = None;
        criterion.bench_function(&workload.name, |bencher| {
            bencher.iter(job.get_or_insert_with(|| workload.prepare().expect("it can be set up")));
        });
    }
    criterion.final_summary();
}
