use clap::Args;
use clap_complete::ArgValueCandidates;
use func_client::{Scope, Summary};
use serde::Serialize;

use crate::{
    candidates,
    failure::Failure,
    flags::{Folder, filled},
    output::{Format, Output, Report, table},
    session::Session,
};

/// List the deployed functions
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func list
  func list --all-namespaces
  func list -n staging -o json")]
pub(crate) struct List {
    /// The namespace to look in [default: the context's]
    #[arg(short, long, add = ArgValueCandidates::new(candidates::namespaces))]
    namespace: Option<String>,
    /// Look in every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    #[command(flatten)]
    output: Output<true>,
}

impl List {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        if self.all_namespaces && session.is_flag("all_namespaces") && session.is_flag("namespace") {
            return Err(Failure::usage("--namespace and --all-namespaces both say where to look")
                .with_hint("give only one of them"));
        }
        let (namespace, context) = Folder::default().environment(session)?.map(|it| (it.namespace, it.context)).unzip();
        let scope = match filled(&self.namespace).or(namespace.flatten()) {
            _ if self.all_namespaces && !session.is_flag("namespace") => Scope::All,
            Some(namespace) => Scope::Namespace(namespace),
            None => Scope::Current,
        };
        let functions = session.run(session.client().list(&scope, context.flatten().as_deref()))?;
        if functions.is_empty() && !matches!(self.output.format, Format::Json | Format::Yaml) {
            session.printer.note(match scope {
                Scope::All => "no functions found".into(),
                Scope::Namespace(namespace) => format!("no functions found in namespace `{namespace}`"),
                Scope::Current => {
                    "no functions found in the context's namespace; --all-namespaces looks further".into()
                }
            });
            return Ok(());
        }
        session.printer.report(self.output.format, &functions.into_iter().map(Row::from).collect::<Vec<_>>())
    }
}

#[derive(Serialize)]
struct Row {
    name: String,
    namespace: String,
    runtime: String,
    url: String,
    ready: &'static str,
    deployer: &'static str,
    replicas: i64,
}

impl From<Summary> for Row {
    fn from(function: Summary) -> Self {
        Self {
            name: function.name,
            namespace: function.namespace,
            runtime: function.runtime,
            url: function.urls.into_iter().next().map(|first| first.url).unwrap_or_default(),
            ready: function.ready.map_or("Unknown", |ready| if ready { "True" } else { "False" }),
            deployer: function.deployer.as_str(),
            replicas: function.replicas,
        }
    }
}

impl Report for Vec<Row> {
    fn human(&self) -> Vec<String> {
        let cells = |row: &Row| {
            let replicas = row.replicas.to_string();
            [&*row.name, &row.namespace, &row.runtime, row.deployer, &row.url, row.ready, &replicas].map(String::from)
        };
        table(["NAME", "NAMESPACE", "RUNTIME", "DEPLOYER", "URL", "READY", "REPLICAS"], self.iter().map(cells))
    }

    fn urls(&self) -> Vec<String> {
        self.iter().map(|row| row.url.clone()).filter(|url| !url.is_empty()).collect()
    }
}
