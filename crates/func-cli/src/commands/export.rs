use clap::{Args, ValueEnum};
use func_client::{ExportRequest, Override, Overrides};
use func_model::Project;

use crate::{
    conventions::NoVariable,
    failure::Failure,
    flags::{Folder, given, placement::Placement},
    output::Syntax,
    session::Session,
};

/// Print the function's Kubernetes objects, with no cluster
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func export --image ghcr.io/alice/hello@sha256:... | kubectl apply -f -
  func export --environment prod > clusters/prod/hello.yaml
  func export --write                  # to edit them as func-manifests.yaml
  func export --as function -o json

No flag is saved to func.yaml.")]
#[command(mut_arg("namespace", |flag| flag.help("The objects' namespace [default: func.yaml's, else none]")))]
#[command(mut_arg("deployer", |flag| flag.help("What runs the function [default: func.yaml's, else raw]")))]
#[command(mut_arg("gateway", |flag| flag.help("The Gateway to attach to")))]
pub(crate) struct Export {
    /// Print something else in place of the objects
    #[arg(long = "as", value_name = "FORM", conflicts_with_all = ["image", "write", "expand_env", "namespace", "deployer", "expose", "domain"])]
    form: Option<Form>,
    /// The image to run [default: func.yaml's, else the one last deployed]
    #[arg(short, long)]
    image: Option<Override<String>>,
    /// Save the objects as a new func-manifests.yaml, where they can be edited
    #[arg(long, add = NoVariable)]
    write: bool,
    /// Print the values of {{ env:NAME }}, which may be secrets
    #[arg(long)]
    expand_env: bool,
    /// The form of the result. JSON is one List
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Syntax,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    placement: Placement,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Form {
    /// One Function resource, which `func import` reads back
    Function,
}

impl Export {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let project = self.folder.load(session)?;
        let image = Overrides { image: given(&self.image), ..Overrides::default() };
        let request = ExportRequest { overrides: self.placement.over(image), expand_env: self.expand_env };
        let text = match (self.form, self.output) {
            (Some(Form::Function), syntax) => syntax.write(&resource(&project, session)?),
            (None, _) if self.write => {
                let file = session.client().write_manifests(&project, &request)?;
                session
                    .printer
                    .note(format_args!("Saved {}; its objects now take the place of generated ones", file.display()));
                return Ok(());
            }
            (None, Syntax::Yaml) => session.client().export(&project, &request)?.to_yaml(),
            (None, Syntax::Json) => Syntax::Json.write(&session.client().export(&project, &request)?.to_list()),
        };
        session.printer.bytes(text.as_bytes())
    }
}

fn resource(project: &Project, session: &Session) -> Result<serde_json::Value, Failure> {
    project.check(project.function())?;
    project.warnings().iter().for_each(|warning| session.printer.warning(warning));
    Ok(project.function().to_resource())
}
