//! `cargo xtask`: one module per command.

use std::process::ExitCode;

use clap::Parser;
use xtask::{bench, conformance, experiments::EXPERIMENTS, manual, reproduce};

/// Tasks for working on klift.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Compute the papers' tables and figures, and set them beside the published ones
    Reproduce(reproduce::Options),
    /// Run the solvers on public test suites, and fail on any miss
    Conformance(conformance::Options),
    /// Time klift, and set it beside the times of its peers
    Bench(bench::Options),
    /// Run the commands in the README and the docs
    Manual(manual::Options),
}

fn main() -> ExitCode {
    let terminal = &mut std::io::stdout();
    let result = match Command::parse() {
        Command::Reproduce(options) => reproduce::run(&options, EXPERIMENTS, terminal),
        Command::Conformance(options) => conformance::run(&options, terminal),
        Command::Bench(options) => bench::run(&options, terminal),
        Command::Manual(options) => manual::run(&options, terminal),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
