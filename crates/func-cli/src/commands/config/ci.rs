use clap::Args;
use func_client::Workflow;
use func_model::Project;

use crate::{conventions::NoVariable, failure::Failure, flags::filled, session::Session};

/// Write a GitHub Actions workflow that deploys on every push
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func config ci
  func config ci --remote --branch release --force")]
pub(super) struct Ci {
    /// The CI system
    #[arg(long, default_value = "github", value_parser = ["github"], add = NoVariable)]
    platform: String,
    /// The branch whose pushes deploy [default: the current one]
    #[arg(long)]
    branch: Option<String>,
    /// The workflow's name [default: Func Deploy, or Remote Func Deploy]
    #[arg(long, value_name = "NAME")]
    workflow_name: Option<String>,
    /// The repository's secret that holds a kubeconfig
    #[arg(long, value_name = "NAME", default_value = "KUBECONFIG")]
    kubeconfig_secret_name: String,
    /// Log in to the registry [default: true]
    #[arg(long)]
    registry_login: Option<bool>,
    /// The variable that holds the registry's host, with a login
    #[arg(long, value_name = "NAME", default_value = "REGISTRY_LOGIN_URL")]
    registry_login_url_variable_name: String,
    /// The variable that holds the registry's user
    #[arg(long, value_name = "NAME", default_value = "REGISTRY_USERNAME")]
    registry_user_variable_name: String,
    /// The secret that holds that user's password
    #[arg(long, value_name = "NAME", default_value = "REGISTRY_PASSWORD")]
    registry_pass_secret_name: String,
    /// The variable that holds the registry, with no login
    #[arg(long, value_name = "NAME", default_value = "REGISTRY_URL")]
    registry_url_variable_name: String,
    /// Run the function's tests first [default: true]
    #[arg(long)]
    test_step: Option<bool>,
    /// Build on the cluster
    #[arg(long)]
    remote: bool,
    /// Run on the repository's own runners
    #[arg(long)]
    self_hosted_runner: bool,
    /// Let the workflow be started by hand too
    #[arg(long)]
    workflow_dispatch: bool,
    /// Replace a workflow that exists
    #[arg(long)]
    force: bool,
}

impl Ci {
    pub(super) fn run(self, session: &Session, project: &Project) -> Result<(), Failure> {
        let logs_in = self.registry_login.unwrap_or(true);
        let workflow = Workflow {
            name: self.workflow_name.unwrap_or(if self.remote { "Remote Func Deploy" } else { "Func Deploy" }.into()),
            branch: filled(&self.branch),
            kubeconfig_secret: self.kubeconfig_secret_name,
            registry_variable: if logs_in {
                self.registry_login_url_variable_name
            } else {
                self.registry_url_variable_name
            },
            login: logs_in.then_some((self.registry_user_variable_name, self.registry_pass_secret_name)),
            tests: self.test_step.unwrap_or(true),
            remote: self.remote,
            self_hosted: self.self_hosted_runner,
            dispatch: self.workflow_dispatch,
        };
        session.printer.lines([format!("Wrote {}", workflow.write(project, self.force)?.display())])?;
        let (secrets, variables) = workflow.settings(project);
        session.printer.hint(format_args!(
            "in the repository's settings, add the secrets {} and the variables {}. {} is the URL of func's release archive",
            secrets.join(", "),
            variables.join(", "),
            Workflow::ARCHIVE_VARIABLE
        ));
        Ok(())
    }
}
