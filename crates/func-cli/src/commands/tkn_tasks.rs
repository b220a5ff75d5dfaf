use clap::Args;
use func_client::Client;

use crate::{
    failure::Failure,
    flags::{UtilsImage, filled, pipeline::GitImage},
    session::Session,
};

/// Print the Tekton Tasks that build and deploy a function, for pipelines of your own
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func tkn-tasks --utils-image ghcr.io/alice/func-util | kubectl apply -f -
  func tkn-tasks --role | kubectl apply -f -")]
pub(crate) struct TknTasks {
    /// Print instead the Role that their ServiceAccount needs
    #[arg(long)]
    role: bool,
    #[command(flatten)]
    utils: UtilsImage,
    #[command(flatten)]
    git_image: GitImage,
}

impl TknTasks {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let mut options = self.utils.client_options(session);
        options.pipelines.git_image = filled(&self.git_image.git_image);
        let objects = if self.role { vec![Client::pipeline_role()] } else { Client::new(options).tasks()? };
        session.printer.bytes(objects.iter().map(func_model::to_yaml).collect::<Vec<_>>().join("---\n").as_bytes())
    }
}
