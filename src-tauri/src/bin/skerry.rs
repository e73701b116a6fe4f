#[tokio::main]
async fn main() -> std::process::ExitCode {
    skerry_cli::main().await
}
