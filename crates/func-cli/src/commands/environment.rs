mod secrets;
mod spelling;

use std::{path::Path, time::Duration};

use clap::Args;
use func_client::Locator;
use func_model::{Builder, Function, Project, RUNTIMES, SPEC_VERSION};
use serde_json::{Map, Value, json};

use self::{
    secrets::{mask, variables},
    spelling::as_go_func_spells,
};
use super::{describe, version};
use crate::{
    failure::Failure,
    flags::Folder,
    output::{Format, Syntax},
    session::Session,
};

/// How long the report waits for the cluster, which it can do without.
const PATIENCE: Duration = Duration::from_secs(5);

/// Print the settings that func works with here, with secrets masked
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func environment
  func environment --environment prod --format yaml")]
pub(crate) struct Environment {
    /// The form of the result
    #[arg(short, long, visible_alias = "output", visible_short_alias = 'o', default_value = "json")]
    format: Syntax,
    #[command(flatten)]
    folder: Folder,
}

impl Environment {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let catalog = func_client::Catalog::with(&func_client::Repositories::ambient());
        let project = match Project::load(self.folder.root(), session.environment()) {
            Err(func_model::Error::NotFound { .. }) if self.folder.path.is_none() => None,
            loaded => Some(loaded?),
        };
        let pinned = project.as_ref().and_then(|project| project.function().context.as_deref());
        // With none named, each function's pipeline gets an image made for it.
        let pipeline_image = version::named_utils_image().unwrap_or_default();
        let mut report = json!({
            "version": version::VERSION,
            "gitRevision": "",
            "specVersion": SPEC_VERSION,
            "socatImage": version::tunnel_image(),
            "tarImage": pipeline_image,
            "funcUtilsImage": pipeline_image,
            "deployerImage": pipeline_image,
            "scaffoldImage": pipeline_image,
            "s2iImage": pipeline_image,
            "languages": catalog.languages(),
            "templates": catalog.all(),
            "environment": variables(),
            "cluster": cluster_address(session, pinned).unwrap_or_default(),
            "configFile": func_model::GlobalConfig::path().to_string_lossy(),
            "defaults": session.settings,
            "defaultImageBuilders": {
                "buildpacks": builder_images(self.folder.root(), Builder::Pack),
                "s2i": builder_images(self.folder.root(), Builder::S2i),
            },
        });
        for unset in report["defaults"].as_object_mut().into_iter().flat_map(Map::values_mut).filter(|it| it.is_null())
        {
            *unset = "".into();
        }
        if let Some(project) = project {
            report["overlays"] = json!(func_model::environments(project.root())?);
            report["overlay"] = json!(project.environment());
            report["function"] = project.function().to_value();
            report["function"]["root"] = json!(project.root().to_string_lossy());
            if let Some(instance) = instance(session, project.function(), self.format) {
                report["instance"] = instance;
            }
        }
        mask(&mut report, "");
        session.printer.bytes(self.format.write(&as_go_func_spells(report, self.format)).as_bytes())
    }
}

/// From the kubeconfig, with no request. Having none is no fault here.
fn cluster_address(session: &Session, pinned: Option<&str>) -> Option<String> {
    let deployers = session.run(session.client().connect(pinned)).ok()?;
    Some(deployers.cluster().config()?.cluster_url.to_string().trim_end_matches('/').into())
}

/// What `describe` prints, if the function is deployed and the cluster says so in time.
fn instance(session: &Session, function: &Function, syntax: Syntax) -> Option<Value> {
    function.deploy.namespace.as_ref()?;
    let (client, function) = (session.client(), Locator::of(function));
    let format = if matches!(syntax, Syntax::Json) { Format::Json } else { Format::Yaml };
    let look = async {
        let description = tokio::time::timeout(PATIENCE, client.describe(&function)).await.ok()?.ok()?;
        let provenance = client.provenance(&description.image).await;
        Some(json!(describe::Shown::new(&description, provenance, format)))
    };
    session.run(async { Ok::<_, Failure>(look.await) }).ok().flatten()
}

/// The image that `builder` uses for each runtime, where func.yaml names none.
fn builder_images(root: &Path, builder: Builder) -> Map<String, Value> {
    let image = |runtime| func_client::builder_image(root, &Function::new("", runtime), builder).ok();
    RUNTIMES.into_iter().filter_map(|runtime| Some((runtime.into(), image(runtime)?.into()))).collect()
}
