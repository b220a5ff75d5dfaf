//! Finds a container engine that works.

use std::path::{Path, PathBuf};

use func_model::Builder as Kind;

use crate::{Error, Result, job::Job, tool::Tool};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Brand {
    Docker,
    Podman,
    Buildah,
}

pub(super) struct Engine {
    pub brand: Brand,
    program: PathBuf,
}

impl Brand {
    fn name(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
            Self::Buildah => "buildah",
        }
    }
}

impl Engine {
    /// The first that is installed and answers. pack and s2i need an engine's API, which Buildah lacks.
    pub(super) async fn find(job: &Job<'_>, kind: Kind) -> Result<Self> {
        let (brands, needs): (&[_], _) = match kind {
            Kind::Dockerfile => (&[Brand::Docker, Brand::Podman, Brand::Buildah], "Docker, Podman or Buildah"),
            _ => (&[Brand::Docker, Brand::Podman], "Docker or Podman"),
        };
        if kind != Kind::Dockerfile {
            program(job, kind)?;
        }
        let mut problem = "none is on PATH".to_owned();
        for engine in brands.iter().filter_map(|&brand| Some(Self { brand, program: job.which(brand.name())? })) {
            match engine.tool(job).arg("version").output(engine.name()).await {
                Err(Error::ToolFailed { output, .. }) => problem = format!("{} says: {output}", engine.name()),
                outcome => return outcome.map(|_| engine),
            }
        }
        Err(Error::BuilderUnavailable { builder: kind, needs, problem })
    }

    pub(super) fn name(&self) -> &'static str {
        self.brand.name()
    }

    pub(super) fn tool(&self, job: &Job<'_>) -> Tool {
        job.tool(&self.program)
    }

    /// pack or s2i, set to use this engine.
    pub(super) async fn client(&self, job: &Job<'_>, kind: Kind) -> Result<Tool> {
        let client = job.tool(&program(job, kind)?);
        if std::env::var_os("DOCKER_HOST").is_some_and(|host| !host.is_empty()) {
            return Ok(client);
        }
        let question = match self.brand {
            Brand::Docker => &["context", "inspect", "--format={{.Endpoints.docker.Host}}"][..],
            _ if cfg!(target_os = "linux") => &["info", "--format={{.Host.RemoteSocket.Path}}"],
            _ => &["machine", "inspect", "--format={{.ConnectionInfo.PodmanSocket.Path}}"],
        };
        let answer = self.tool(job).args(question).output(self.name()).await?;
        let address = answer.trim();
        let socket = address.strip_prefix("unix://").or((!address.contains("://")).then_some(address));
        match socket {
            Some(socket) if self.brand == Brand::Podman && !Path::new(socket).exists() => {
                let problem = format!("nothing is at {socket}; `systemctl --user start podman.socket` serves it");
                Err(Error::BuilderUnavailable { builder: kind, needs: "Podman's API", problem })
            }
            Some(socket) => Ok(client.env("DOCKER_HOST", format!("unix://{socket}"))),
            None => Ok(client.env("DOCKER_HOST", address)),
        }
    }

    /// What `image`, which the engine has, runs with: `Env`, `Labels` and the like.
    pub(super) async fn settings_of(&self, job: &Job<'_>, image: &str) -> Result<serde_json::Value> {
        let inspect = self.tool(job).args(["image", "inspect", "--format={{json .Config}}", image]);
        inspect.json(&format!("{} image inspect", self.name())).await
    }

    /// Writes the image `tag` to `file`, in the format of `docker save`.
    pub(super) async fn save(&self, job: &Job<'_>, tag: &str, file: &Path) -> Result<()> {
        let save = match self.brand {
            Brand::Buildah => {
                self.tool(job).args(["push", "--quiet", tag, &format!("docker-archive:{}", file.display())])
            }
            _ => self.tool(job).args(["save", "--output"]).arg(file).arg(tag),
        };
        save.run(&format!("{} save", self.name())).await
    }
}

fn program(job: &Job<'_>, kind: Kind) -> Result<PathBuf> {
    let needs = match kind {
        Kind::Pack => "the program pack (https://buildpacks.io)",
        _ => "the program s2i (https://github.com/openshift/source-to-image)",
    };
    job.which(kind.as_str()).ok_or_else(|| Error::BuilderUnavailable {
        builder: kind,
        needs,
        problem: "it is not on PATH".into(),
    })
}
