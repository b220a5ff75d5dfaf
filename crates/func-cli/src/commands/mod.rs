//! One file per command. Each has its arguments and a `run` that calls func-client and prints the result.

mod build;
mod cache;
pub(crate) mod completion;
mod config;
mod create;
mod delete;
pub(crate) mod deploy;
mod describe;
pub(crate) mod diff;
mod doctor;
mod environment;
mod export;
mod import;
mod invoke;
mod languages;
mod list;
pub(crate) mod logs;
mod migrate;
mod platform;
mod repository;
mod run;
mod subscribe;
mod templates;
mod tkn_tasks;
mod validate;
mod version;

use clap::{Args, Subcommand};

use crate::{failure::Failure, session::Session};

macro_rules! commands {
    ($($(#[$settings:meta])* $name:literal => $variant:ident($arguments:ty),)*) => {
        #[derive(Debug, Subcommand)]
        #[allow(clippy::large_enum_variant, reason = "there is one in a process")]
        pub(crate) enum Command {
            $($(#[$settings])* #[command(name = $name)] $variant($arguments),)*
        }

        impl Command {
            /// The flags of one command. Defining those of all takes a third of a quick command's time.
            pub(crate) fn definition(name: &str) -> Option<clap::Command> {
                match name {
                    $($name => Some(<$arguments>::augment_args(clap::Command::new($name))),)*
                    _ => None,
                }
            }

            pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
                match self {
                    $(Self::$variant(command) => command.run(session),)*
                }
            }
        }
    };
}

// In the order of `func --help`.
commands! {
    #[command(visible_alias = "init")]
    "create" => Create(create::Create),
    "run" => Run(run::Run),
    "build" => Build(build::Build),
    "deploy" => Deploy(deploy::Deploy),
    "diff" => Diff(diff::Diff),
    "invoke" => Invoke(invoke::Invoke),
    #[command(visible_alias = "ls")]
    "list" => List(list::List),
    #[command(visible_aliases = ["info", "desc"])]
    "describe" => Describe(describe::Describe),
    "logs" => Logs(logs::Logs),
    #[command(visible_alias = "rm")]
    "delete" => Delete(delete::Delete),
    "languages" => Languages(languages::Languages),
    "templates" => Templates(templates::Templates),
    #[command(visible_aliases = ["repo", "repositories"])]
    "repository" => Repository(repository::Repository),
    "config" => Config(config::Config),
    "subscribe" => Subscribe(subscribe::Subscribe),
    "validate" => Validate(validate::Validate),
    "migrate" => Migrate(migrate::Migrate),
    "export" => Export(export::Export),
    "import" => Import(import::Import),
    #[command(visible_alias = "env")]
    "environment" => Environment(environment::Environment),
    "doctor" => Doctor(doctor::Doctor),
    "platform" => Platform(platform::Platform),
    "cache" => Cache(cache::Cache),
    "tkn-tasks" => TknTasks(tkn_tasks::TknTasks),
    "completion" => Completion(completion::Completion),
    "version" => Version(version::Version),
}
