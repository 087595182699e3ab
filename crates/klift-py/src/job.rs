//! Running Rust without the interpreter lock, so that other threads go on and Ctrl-C is heard.

use std::any::Any;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use klift_workflow::{Error, Progress, ProgressHook};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::error::exception;

/// How long a signal may wait for its handler.
const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

/// The stack of a main thread, which is what the command line runs the same jobs on.
const STACK_BYTES: usize = 8 << 20;

/// Work of fewer multiplications ends within about a [`SIGNAL_PERIOD`].
const BRIEF_WORK: usize = 100_000_000;

/// Runs a job on a thread of its own, since only the calling thread can run a signal's handler.
/// If the handler raises, this returns at once, and the job ends when it next reports progress.
pub(crate) fn interruptible<T: Send + 'static>(
    py: Python,
    job: impl FnOnce(ProgressHook) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let stop = Arc::new(AtomicBool::new(false));
    let stopped = Arc::clone(&stop);
    let hook = move |_: Progress| match stopped.load(Ordering::Relaxed) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || _ = sender.send(job(&hook)))?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(SIGNAL_PERIOD) {
                Ok(result) => return result.map_err(exception),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                    .inspect_err(|_| stop.store(true, Ordering::Relaxed))?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(fault(worker.join().err().unwrap_or_else(|| Box::new(()))));
                }
            }
        }
    })
}

/// An [`interruptible`] job that shares its work among threads. They end with it, since a forked
/// process would inherit the global pool without its threads, and wait on it for ever.
pub(crate) fn parallel<T: Send + 'static>(
    py: Python,
    job: impl FnOnce(ProgressHook) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(std::io::Error::other)?;
    interruptible(py, move |hook| pool.install(|| job(hook)))
}

/// Runs work that is too short to interrupt, on this thread.
pub(crate) fn brief<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(work))).map_err(fault)
}

/// Runs work of about this many multiplications, and starts a thread only if that is worth it.
pub(crate) fn sized<T: Send + 'static>(
    py: Python,
    multiplications: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    if multiplications < BRIEF_WORK { brief(py, work) } else { interruptible(py, |_| Ok(work())) }
}

/// A panic as an ordinary exception, which `except Exception` catches.
fn fault(panic: Box<dyn Any + Send>) -> PyErr {
    let message = panic.downcast_ref::<String>().map(String::as_str);
    let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    PyRuntimeError::new_err(format!("this is a fault in klift, and not in your call: {message}"))
}
