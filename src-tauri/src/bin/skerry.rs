//! The command-line program, all of which is in `skerry-cli`.

#[tokio::main]
async fn main() -> std::process::ExitCode {
    skerry_cli::main().await
}
