use clap::{Args, Subcommand};
use func_model::{Label, Project};
use serde_json::json;

use super::{Listing, save, to_remove};
use crate::{
    conventions::NoVariable,
    failure::Failure,
    output::{Output, table},
    prompt,
    session::Session,
};

/// List, add or remove the labels of the function's objects
#[derive(Debug, Args)]
#[command(mut_arg("output", |output| output.global(true)), after_help = "Examples:
  func config labels
  func config labels -o json")]
pub(super) struct Labels {
    #[command(subcommand)]
    verb: Option<Verb>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Subcommand)]
enum Verb {
    /// List the labels, as with no subcommand
    #[command(
        visible_alias = "ls",
        after_help = "Examples:
  func config labels list -o json"
    )]
    List,
    /// Add a label, or change its value
    #[command(after_help = "Examples:
  func config labels add --name team --value shop
  func config labels add --name commit --value '{{ env:GIT_COMMIT }}'")]
    Add {
        /// The label's key
        #[arg(long, add = NoVariable)]
        name: Option<String>,
        /// Text, or '{{ env:NAME }}'
        #[arg(long, add = NoVariable)]
        value: Option<String>,
    },
    /// Remove a label
    #[command(
        visible_alias = "rm",
        after_help = "Examples:
  func config labels remove --name team"
    )]
    Remove {
        /// The label's key
        #[arg(long, add = NoVariable)]
        name: Option<String>,
    },
}

impl Labels {
    pub(super) fn run(self, session: &Session, project: Project) -> Result<(), Failure> {
        let present = &project.function().deploy.labels;
        match self.verb {
            None | Some(Verb::List) => {
                let value = |label: &Label| Some(label.value.clone()).filter(|value| !value.is_empty());
                let item = |label: &Label| json!({ "Key": label.key, "Value": value(label) });
                let rows = present.iter().map(|label| [label.key.clone(), label.value.clone()]);
                let listing = Listing::new(present.iter().map(item).collect(), table(["KEY", "VALUE"], rows));
                session.printer.report(self.output.format, &listing)
            }
            Some(Verb::Add { name, value }) => {
                let key = prompt::unless_given(name, "--name", || prompt::text("What is the label's key?"))?;
                let value = prompt::unless_given(value, "--value", || prompt::text("What is its value?"))?;
                save(session, project, &self.output, |function| {
                    function.set_label(&key, value);
                    Ok(format!("Set the label {key}"))
                })
            }
            Some(Verb::Remove { name }) => {
                let key = to_remove(name, "--name", present.iter().map(|label| label.key.clone()).collect())?;
                save(session, project, &self.output, |function| {
                    function.remove_label(&key);
                    Ok(format!("Removed the label {key}"))
                })
            }
        }
    }
}
