//! The `knowable` command.

fn main() -> std::process::ExitCode {
    knowable::front::program::main()
}
