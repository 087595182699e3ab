//! `klift completions`.

use clap_complete::{Shell, generate};
use klift_workflow::{Error, Output};

const EXAMPLES: &str = "\
Examples:
  source <(klift completions bash)
  klift completions fish > ~/.config/fish/completions/klift.fish";

/// Print the script that completes klift's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    shell: Shell,
}

pub(crate) fn run(arguments: Arguments, mut program: clap::Command) -> Result<(), Error> {
    // The generator panics if its writer fails.
    let mut script = Vec::new();
    generate(arguments.shell, &mut program, "klift", &mut script);
    Output::standard().write(|output| output.write_all(&script))
}
