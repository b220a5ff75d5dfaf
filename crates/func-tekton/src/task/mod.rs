//! The one Task of a pipeline: its parameters, workspaces and results.

mod steps;

use func_deployers::{Error, Kind, Object, Result};
use func_model::{Builder, Git, ImageRef};
use serde_json::{Value, json};

/// The default image of the step that fetches from Git.
pub const GIT_IMAGE: &str = "docker.io/alpine/git:2.49.1";
/// In the source workspace: how the step that builds tells the step that deploys what it has pushed.
pub const DIGEST_FILE: &str = "image-digest";

const TASK: Kind = Kind::new("tekton.dev/v1", "Task", "tasks");
const RESULTS: [(&str, &str); 4] = [
    ("url", "The function's URL"),
    ("digest", "The digest of the image that runs"),
    ("expose", "How the function was seen to be exposed, or none"),
    ("outcome", "deployed, updated or unchanged"),
];

/// The image in which the host builder finds a runtime's tools.
pub fn toolchain_image(runtime: &str) -> Option<&'static str> {
    Some(match runtime {
        "go" => "docker.io/library/golang:1",
        "python" => "docker.io/library/python:3.13-slim",
        "node" | "nodejs" | "typescript" => "docker.io/library/node:22-slim",
        "rust" => "docker.io/library/rust:1",
        "quarkus" | "springboot" => "docker.io/library/maven:3-eclipse-temurin-21",
        _ => return None,
    })
}

/// The image that holds `func-util`.
#[derive(Clone, Debug)]
pub struct UtilImage {
    /// Its name.
    pub name: ImageRef,
    /// The one architecture that it runs on, if that is known.
    pub arch: Option<String>,
}

impl UtilImage {
    /// Go func's image is called `func-utils`, wherever it is mirrored. It cannot gate, build, or write results.
    fn is_go_funcs(&self) -> bool {
        self.name.repository().rsplit('/').next() == Some("func-utils")
    }
}

/// Which steps a Task has.
#[derive(Clone, Copy, Debug)]
pub struct Task<'a> {
    /// What builds the image.
    pub builder: Builder,
    /// The default of the parameter `UTILS_IMAGE`. Without one, runs must give it.
    pub util: Option<&'a UtilImage>,
    /// The image that fetches from Git. Without one, the source must be in the workspace.
    pub git_image: Option<&'a str>,
}

impl Task<'_> {
    /// Refuses a builder that cannot run with this image of `func-util`.
    pub fn check(&self) -> Result<()> {
        let refuse = |message: String, hint| Err(Error::refused("unsupported_builder", message, hint));
        match self.builder {
            Builder::Dockerfile => refuse(
                format!("the {} builder does not run on the cluster", self.builder),
                "use `--builder host`, `pack` or `s2i`, or build here with `--remote=false`",
            ),
            Builder::Host if self.is_go_funcs() => refuse(
                "Go func's image cannot run the host builder".into(),
                "leave out --utils-image and FUNC_UTILS_IMAGE, or use `--builder pack` or `s2i`",
            ),
            _ => Ok(()),
        }
    }

    /// The Task as an object of its own, under the name that Go func gives it.
    pub fn object(&self) -> Object {
        let name = if self.builder == Builder::Pack { "buildpacks" } else { self.builder.as_str() };
        let mut task = Object::new(TASK.id("", &format!("func-{name}"))).with("spec", self.spec());
        // `with` leaves out empty lists, and a list with no default would be required.
        let parameters = task["spec"]["params"].as_array_mut().into_iter().flatten();
        parameters.filter(|parameter| parameter["type"] == "array").for_each(|list| list["default"] = json!([]));
        task
    }

    fn spec(&self) -> Value {
        let volumes: &[&str] = match self.builder {
            Builder::Pack => &["app", "layers", "platform"],
            Builder::S2i => &["generated", "containers"],
            _ => &["tools"],
        };
        json!({
            "description": format!("Builds a function with the {} builder, and deploys it.", self.builder),
            "params": self.parameters(),
            "workspaces": [
                {"name": "source", "description": "The source, or where to fetch it to"},
                {"name": "cache", "description": "Kept between builds", "optional": self.builder != Builder::Host},
                {"name": "dockerconfig", "description": "config.json, with the registry's login", "optional": true},
                {"name": "git-login", "description": ".git-credentials", "optional": true},
            ],
            "results": self.results().iter().map(|(name, about)| json!({"name": name, "description": about})).collect::<Value>(),
            "volumes": volumes.iter().map(|name| json!({"name": name, "emptyDir": {}})).collect::<Value>(),
            "steps": self.steps(),
        })
    }

    pub(crate) fn results(&self) -> &'static [(&'static str, &'static str)] {
        if self.is_go_funcs() { &[] } else { &RESULTS }
    }

    /// The names of the parameters for the function's image and folder, which differ in Go func's two Tasks.
    pub(crate) fn image_and_folder(&self) -> [&'static str; 2] {
        if self.builder == Builder::Pack { ["APP_IMAGE", "SOURCE_SUBPATH"] } else { ["IMAGE", "PATH_CONTEXT"] }
    }

    fn is_go_funcs(&self) -> bool {
        self.util.is_some_and(UtilImage::is_go_funcs)
    }

    fn parameters(&self) -> Vec<Value> {
        let [image, folder] = self.image_and_folder();
        let util = self.util.map(|util| util.name.to_string());
        let mut texts = vec![
            (image, None, "The image to build"),
            ("BUILDER_IMAGE", None, "The image that builds it"),
            ("UTILS_IMAGE", util.as_deref(), "The image that holds func-util"),
            (folder, Some("."), "The function's folder in the source"),
            ("GIT_REPOSITORY", Some(""), "Where to fetch the source from, unless it is in the workspace"),
            ("GIT_REVISION", Some(Git::DEFAULT_REVISION), "A branch, tag or commit"),
            ("SETTINGS", Some(""), "A func.yaml in base64, to use in place of the repository's"),
            ("VARIABLES", Some("func-variables"), "A Secret with the variables that func.yaml reads"),
        ];
        texts.extend_from_slice(match self.builder {
            Builder::Pack => &[("INSECURE_REGISTRIES", Some(""), "Registries whose certificates are not verified")],
            Builder::S2i => &[
                ("REGISTRY", Some(""), "The function's registry"),
                ("TLSVERIFY", Some("true"), "Whether to verify the registry's certificate"),
                ("S2I_IMAGE_SCRIPTS_URL", Some("image:///usr/libexec/s2i"), "Where assemble and run are"),
            ],
            _ => &[("BASE_MIRROR", Some(""), "A registry to fetch default base images from")],
        });
        let text = |(name, default, about): (&str, Option<&str>, &str)| json!({"name": name, "type": "string", "description": about, "default": default});
        let list = |(name, about): (&str, &str)| json!({"name": name, "type": "array", "description": about});
        let lists = [("OPTIONS", "Flags for func-util"), ("ENV_VARS", "NAME=VALUE, for pack and s2i builds")];
        texts.into_iter().map(text).chain(lists.map(list)).collect()
    }
}
