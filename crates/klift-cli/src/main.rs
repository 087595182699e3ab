//! The `klift` command. It parses flags and prints; the work is in `klift-workflow`.

mod commands;
mod print;
mod progress;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{completions, control, fit, inspect, predict, simulate, validate};

const EXAMPLES: &str = "\
Example, from a log to a running controller:
  klift simulate unicycle -o log.csv
  klift fit log.csv --state x,y,theta --input v,omega --time t --episode episode \\
      --angle theta --invariant x,y -o robot.json
  klift control task.toml

`klift COMMAND --help` has more.";

/// Koopman modelling and real-time control: from a machine's log to a model and a controller.
#[derive(Parser)]
#[command(name = "klift", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fit(Box<fit::Arguments>),
    Predict(predict::Arguments),
    Validate(validate::Arguments),
    Inspect(inspect::Arguments),
    Control(control::Arguments),
    Simulate(simulate::Arguments),
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Fit(arguments) => fit::run(*arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Validate(arguments) => validate::run(arguments),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Control(arguments) => control::run(arguments),
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::Completions(arguments) => completions::run(arguments, Arguments::command()),
    };
    match result {
        Err(error) if !error.is_closed_pipe() => {
            print::note(print::printable(format!("error: {error}")));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
