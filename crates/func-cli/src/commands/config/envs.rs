use clap::{Args, Subcommand, ValueEnum};
use func_model::{Env, Function, Project};
use serde_json::json;

use super::{Listing, save, to_remove};
use crate::{
    conventions::NoVariable,
    failure::Failure,
    flags::filled,
    output::{Output, table},
    prompt,
    session::Session,
};

/// List, add or remove environment variables
#[derive(Debug, Args)]
#[command(mut_arg("output", |output| output.global(true)), after_help = "Examples:
  func config envs
  func config envs --section build -o json")]
pub(super) struct Envs {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// The list to work on [default: add to run; list and remove in run and deploy]
    #[arg(long, global = true, add = NoVariable)]
    section: Option<Section>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Section {
    /// run.envs, for wherever the function runs
    Run,
    /// deploy.envs, for the cluster alone
    Deploy,
    /// build.buildEnvs, for the build
    Build,
}

impl Section {
    fn of(self, function: &mut Function) -> &mut Vec<Env> {
        match self {
            Self::Run => &mut function.run.envs,
            Self::Deploy => &mut function.deploy.envs,
            Self::Build => &mut function.build.build_envs,
        }
    }
}

#[derive(Debug, Subcommand)]
enum Verb {
    /// List the variables, as with no subcommand
    #[command(
        visible_alias = "ls",
        after_help = "Examples:
  func config envs list -o json"
    )]
    List,
    /// Add a variable, or all those of a Secret or ConfigMap
    #[command(after_help = "Examples:
  func config envs add --name GREETING --value hello
  func config envs add --name TOKEN --value '{{ secret:shop:token }}'
  func config envs add --value '{{ configMap:shop }}'     # every key")]
    Add {
        /// The variable's name
        #[arg(long, add = NoVariable)]
        name: Option<String>,
        /// Text, or a reference such as '{{ env:NAME }}' or '{{ secret:NAME:KEY }}'
        #[arg(long, allow_hyphen_values = true, add = NoVariable)]
        value: Option<String>,
        /// Change the variable if it is already set. With --environment, that needs no flag
        #[arg(long, add = NoVariable)]
        replace: bool,
    },
    /// Remove a variable
    #[command(
        visible_alias = "rm",
        after_help = "Examples:
  func config envs remove --name GREETING
  func config envs remove --name '{{ configMap:shop }}'"
    )]
    Remove {
        /// The variable's name, or the reference of an entry without one
        #[arg(long, add = NoVariable)]
        name: Option<String>,
    },
}

impl Envs {
    pub(super) fn run(self, session: &Session, project: Project) -> Result<(), Failure> {
        let present = || match self.section {
            Some(section) => section.of(&mut project.function().clone()).clone(),
            None => project.function().cluster_envs(),
        };
        match self.verb {
            None | Some(Verb::List) => session.printer.report(self.output.format, &listing(&present())),
            Some(Verb::Add { name, value, replace }) => {
                let (env, may_replace) = (completed(name, value)?, replace || project.environment().is_some());
                save(session, project, &self.output, |function| {
                    add(self.section.unwrap_or(Section::Run).of(function), env, may_replace)
                })
            }
            Some(Verb::Remove { name }) => {
                let name = to_remove(name, "--name", present().iter().map(|env| env.identity().into()).collect())?;
                save(session, project, &self.output, |function| {
                    for section in self.section.map_or(vec![Section::Run, Section::Deploy], |section| vec![section]) {
                        section.of(function).retain(|env| env.identity() != name);
                    }
                    Ok(format!("Removed {name}"))
                })
            }
        }
    }
}

fn listing(envs: &[Env]) -> Listing<serde_json::Value> {
    let row = |env: &Env| [env.name.clone().unwrap_or_else(|| "(every key)".into()), env.value.replace('\n', "\\n")];
    let items = envs.iter().map(|env| json!({ "Name": env.name, "Value": env.value })).collect();
    Listing::new(items, table(["NAME", "VALUE"], envs.iter().map(row)))
}

fn add(envs: &mut Vec<Env>, env: Env, may_replace: bool) -> Result<String, Failure> {
    let name = env.identity().to_owned();
    match envs.iter_mut().find(|other| other.identity() == name) {
        Some(other) if may_replace || *other == env => *other = env,
        Some(_) => {
            let failure = Failure::new("already_set", format!("`{name}` is already set"));
            return Err(failure.with_hint("add --replace to change it"));
        }
        None => envs.push(env),
    }
    Ok(format!("Set {name}"))
}

/// The variable that the flags give, with what they leave out asked for.
fn completed(name: Option<String>, value: Option<String>) -> Result<Env, Failure> {
    let given = value.map(|value| Env { name: filled(&name), value });
    let env = prompt::unless_given(given, "--value", || ask(name))?;
    env.parse().map_err(|error| Failure::diagnosed(&error))?;
    Ok(env)
}

fn ask(name: Option<String>) -> Result<Env, Failure> {
    /// Each source, the kind of its reference, and the questions that give the reference's other parts.
    const SOURCES: [(&str, &str, &[&str]); 6] = [
        ("Text", "", &[]),
        ("A variable of the machine that runs func", "env", &["Which variable?"]),
        ("One key of a Secret", "secret", &["Which Secret?", "Which key?"]),
        ("One key of a ConfigMap", "configMap", &["Which ConfigMap?", "Which key?"]),
        ("Every key of a Secret", "secret", &["Which Secret?"]),
        ("Every key of a ConfigMap", "configMap", &["Which ConfigMap?"]),
    ];
    let is_nameless = |source: &str| source.starts_with("Every");
    let offered = SOURCES.iter().filter(|(source, ..)| name.is_none() || !is_nameless(source));
    let chosen =
        prompt::select("Where does the value come from?", offered.map(|(source, ..)| (*source).into()).collect())?;
    let name = match name {
        None if !is_nameless(&chosen) => Some(prompt::text("What is the variable's name?")?),
        name => name,
    };
    let value = match SOURCES[1..].iter().find(|(source, ..)| *source == chosen) {
        Some((_, kind, questions)) => {
            let parts = questions.iter().map(|question| prompt::text(question)).collect::<Result<Vec<_>, _>>()?;
            format!("{{{{ {kind}:{} }}}}", parts.join(":"))
        }
        None => prompt::text("What is its value?")?,
    };
    Ok(Env { name, value })
}
