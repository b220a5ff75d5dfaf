use std::io;

use clap::{Args, ValueEnum};
use clap_complete::{
    CompleteEnv,
    env::{Bash, EnvCompleter, Fish, Zsh},
};

use crate::{failure::Failure, session::Session};

/// The script sets this when it calls back for candidates.
const VARIABLE: &str = "FUNC_COMPLETE";

/// Print the script that makes a shell complete commands, flags and their values
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  source <(func completion bash)                                # in ~/.bashrc
  source <(func completion zsh)                                 # in ~/.zshrc
  func completion fish | source                                 # in ~/.config/fish/config.fish
  func completion powershell | Out-String | Invoke-Expression   # in $PROFILE")]
pub(crate) struct Completion {
    /// The shell to write the script for
    shell: Shell,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
    Powershell,
}

impl Completion {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let script = match self.shell {
            Shell::Bash => {
                let script = registration(Bash)?.replace("-F _clap_complete_func", "-F _func_complete");
                script + include_str!("completion/func.bash")
            }
            Shell::Zsh => {
                registration(Zsh)?.replace("\ncompdef ", concat!("\n", include_str!("completion/func.zsh"), "compdef "))
            }
            Shell::Fish => registration(Fish)?,
            // clap's runs the line that is being completed, with any `$(...)` in it.
            Shell::Powershell => include_str!("completion/func.ps1").into(),
        };
        session.printer.bytes(script.as_bytes())
    }
}

fn registration(shell: impl EnvCompleter) -> io::Result<String> {
    let mut script = Vec::new();
    shell.write_registration(VARIABLE, "func", "func", "func", &mut script)?;
    String::from_utf8(script).map_err(io::Error::other)
}

/// If a completion script started this process, prints the candidates and exits.
pub(crate) fn answer_shell() {
    CompleteEnv::with_factory(crate::command).var(VARIABLE).complete();
}
