//! The `knowable` command.

fn main() -> std::process::ExitCode {
    knowable::cli::main()
}
