//! The `knowable` command.

use std::{ffi::OsString, panic, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use serde_json::json;

use super::{
    cli::{self, Context, Reply},
    serve,
};
use crate::{model::Result, ops};

const EXIT_CODES: &str = "Exit codes: 0 yes; 1 a negative answer; 2 bad usage or input, nothing \
    written; 3 the store is damaged or unavailable.";

/// What every paragraph said on every date, and which decisions relied on it.
#[derive(Parser)]
#[command(name = "knowable", version, after_help = EXIT_CODES)]
struct Program {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Operation(Box<cli::Command>),
    /// Serve the review pages and the HTTP API
    Serve(serve::Serve),
    /// Offer inquiries to an agent, over MCP on standard input and output
    Mcp(serve::Mcp),
    /// Print a completion script for a shell
    #[command(after_help = "For bash, add to ~/.bashrc: source <(knowable completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Operation(command) => command.run(context),
            Self::Serve(args) => args.run(context),
            Self::Mcp(args) => args.run(context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Program::command(), "knowable", &mut script);
                let script = String::from_utf8_lossy(&script);
                Ok(Reply::new(json!({"script": script}), script))
            }
        }
    }
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    run(std::env::args_os(), Vec::new()).into()
}

/// Runs `args`, whose first is the program's name, and gives the exit code. `launcher` starts
/// another `knowable`; it is empty if this process's own executable does.
pub(super) fn run(args: impl IntoIterator<Item = OsString>, launcher: Vec<OsString>) -> u8 {
    let Program { command, context } = Program::parse_from(args);
    let context = Context { launcher, ..context };
    // Libraries panic on some damaged files, and their callers turn that into an error.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let answer = || {
        let mut reply = command.run(&context)?;
        context.session().iter().for_each(|session| session.caution(&mut reply.json));
        Ok(reply)
    };
    cli::finish(ops::guarded(answer), context.json)
}
