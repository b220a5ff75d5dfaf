//! `func-util`: func inside a Tekton step. It parses and prints; `func-client` does the work, as it does for `func`.

#![expect(clippy::print_stderr, reason = "a step's log is its only interface")]

mod containers;
mod image;
mod socat;
mod steps;

use std::{env, ffi::OsString, io, path::Path, process::ExitCode};

use clap::{Parser, Subcommand, ValueEnum};
use func_client::UtilBinary;
use func_model::Diagnose;

/// func's steps for Tekton pipelines
#[derive(Parser)]
#[command(
    name = "func-util",
    version,
    after_help = "Examples:
  func-util build . ghcr.io/alice/hello && func-util deploy . ghcr.io/alice/hello
  func-util image ghcr.io/alice/func-util:0.1.0"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// With json, a failure is also printed on stdout, as func prints it
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "human")]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Human,
    Json,
}

#[derive(Subcommand)]
enum Command {
    /// Refuse a function that cannot be deployed, before anything is built
    #[command(after_help = "Examples:\n  func-util gate . ghcr.io/alice/hello")]
    Gate(steps::Function),
    /// Build with this image's toolchain, push, and write ./image-digest
    #[command(after_help = "Examples:\n  func-util build . ghcr.io/alice/hello")]
    Build(steps::Build),
    /// Deploy IMAGE, at the digest in ./image-digest if there is one
    #[command(after_help = "Examples:\n  func-util deploy . ghcr.io/alice/hello")]
    Deploy(steps::Deploy),
    /// Write .func/build for pack or s2i, and ./middleware-version
    #[command(after_help = "Examples:\n  func-util scaffold . pack")]
    Scaffold(containers::Scaffold),
    /// Write the Dockerfile and context of an s2i build
    #[command(after_help = "Examples:\n  func-util s2i-generate --target /gen-source --builder-image IMAGE")]
    S2iGenerate(containers::S2iGenerate),
    /// Copy this program to FILE, for a later step in another image
    #[command(after_help = "Examples:\n  func-util install /tools/func-util")]
    Install { file: OsString },
    /// Make the image that holds this program
    #[command(after_help = "Examples:\n  func-util image ghcr.io/alice/func-util:0.1.0")]
    Image(image::Image),
    /// Not a shell: replace all in the working folder with the tar on stdin
    #[command(after_help = "Examples:\n  func-util sh -c 'umask 0000 && exec tar -xmf -' < source.tar")]
    Sh {
        #[arg(short = 'c', value_name = "COMMAND", value_parser = [func_tekton::RECEIVE[2]])]
        command: String,
    },
    /// Carry bytes between two addresses: -, TCP:HOST:PORT or OPEN:FILE
    #[command(after_help = "Examples:\n  func-util socat - TCP:hello.default.svc:80")]
    Socat(socat::Socat),
}

type Result<T = ()> = func_client::Result<T>;

fn main() -> ExitCode {
    let cli = match Cli::try_parse_from(arguments()) {
        Ok(cli) => cli,
        Err(error) => return ExitCode::from(u8::from(error.print().is_err() || error.use_stderr())),
    };
    let Err(error) = cli.command.run() else { return ExitCode::SUCCESS };
    let message = error.message();
    eprintln!("ERROR: {message}");
    error.hint().inspect(|hint| eprintln!("Hint: {hint}"));
    if cli.output == Format::Json {
        let report = serde_json::json!({"error": {"code": error.code(), "message": message, "hint": error.hint()}});
        serde_json::to_writer(io::stdout(), &report).ok();
    }
    ExitCode::FAILURE
}

/// Called by another name, the program runs the subcommand of that name.
fn arguments() -> Vec<OsString> {
    let mut words: Vec<_> = env::args_os().collect();
    let name = words.first().and_then(|program| Path::new(program).file_name());
    if let Some(alias) = UtilBinary::ALIASES.into_iter().find(|alias| name.is_some_and(|name| name == *alias)) {
        words.splice(..1, ["func-util".into(), alias.into()]);
    }
    words
}

impl Command {
    fn run(self) -> Result {
        match self {
            Self::Gate(function) => block_on(function.gate()),
            Self::Build(build) => block_on(build.run()),
            Self::Deploy(deploy) => block_on(deploy.run()),
            Self::Scaffold(scaffold) => scaffold.run(),
            Self::S2iGenerate(generate) => generate.run(),
            Self::Install { file } => Ok(fs_err::copy(env::current_exe()?, file).map(drop)?),
            Self::Image(image) => block_on(image.run()),
            Self::Sh { .. } => {
                // Later steps may run as other users.
                #[cfg(unix)]
                rustix::process::umask(rustix::fs::Mode::empty());
                Ok(func_tekton::archive::unpack(io::stdin().lock(), ".".as_ref())?)
            }
            Self::Socat(socat) => Ok(socat.run()?),
        }
    }
}

fn block_on(work: impl Future<Output = Result>) -> Result {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let outcome = runtime.block_on(Box::pin(work));
    // A blocked name lookup must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
