//! The command lines. Values of build variables are never on them, where other users of the machine could read them.

use std::{collections::BTreeMap, path::Path};

use func_model::{Builder as Kind, Platform};

use super::{
    SCAFFOLD_FOLDER, build_variables,
    engine::{Brand, Engine},
    scaffold::{lift_python_scaffolding, scaffold},
    settings::is_trusted,
};
use crate::{Error, Result, job::Job};

/// What pack runs, in place of a builder's own, when it does not trust that.
const OWN_LIFECYCLE: &str = "--lifecycle-image=docker.io/buildpacksio/lifecycle:553c041";

/// So that a build reaches proxies and package mirrors on localhost. Elsewhere the engine is in a virtual machine.
const NETWORK: Option<&str> = if cfg!(target_os = "linux") { Some("--network=host") } else { None };

/// The first that exists is used.
pub(super) const DOCKERFILES: [&str; 2] = ["Dockerfile", "Containerfile"];

pub(super) struct Run<'a> {
    pub job: &'a Job<'a>,
    pub engine: &'a Engine,
    /// A copy of the source, which may be changed.
    pub context: &'a Path,
    pub tag: &'a str,
    pub platform: Option<&'a Platform>,
    pub variables: &'a BTreeMap<String, String>,
}

impl Run<'_> {
    pub(super) async fn pack(&self, builder: &str) -> Result<()> {
        let (job, function) = (self.job, self.job.function);
        scaffold(self.context, function, Kind::Pack)?;
        lift_python_scaffolding(self.context)?;
        let mut pack = self.engine.client(job, Kind::Pack).await?.args(["build", self.tag, "--builder", builder]);
        pack = pack.arg("--path").arg(self.context).args(NETWORK);
        pack = pack.arg(format!("--pull-policy={}", self.pull_policy()));
        pack = pack.arg(if is_trusted(builder) { "--trust-builder" } else { OWN_LIFECYCLE }).args(self.platform_flag());
        pack = pack.args((self.engine.brand == Brand::Podman && NETWORK.is_some()).then_some("--docker-host=inherit"));
        pack = pack.args(function.build.buildpacks.iter().map(|buildpack| format!("--buildpack={buildpack}")));
        pack = pack.args(self.volumes(""));
        for (name, value) in build_variables(&job.root, function, Kind::Pack).into_iter().chain(self.variables.clone())
        {
            pack = pack.arg(format!("--env={name}")).env(&name, value);
        }
        pack.run("pack build").await
    }

    pub(super) async fn s2i(&self, builder: &str) -> Result<()> {
        let (job, function) = (self.job, self.job.function);
        scaffold(self.context, function, Kind::S2i)?;
        let mut variables = build_variables(&job.root, function, Kind::S2i);
        variables.extend(self.variables.clone());
        if let Some((name, _)) = variables.iter().find(|(_, value)| value.contains('\n')) {
            let problem = format!("the build variable {name} has several lines, which s2i cannot pass on");
            return Err(Error::project(problem, "encode it, or mount it as a file with `build.volumes`"));
        }
        let file = self.context.with_file_name("variables");
        fs_err::write(&file, variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect::<String>())?;

        let mut policy = self.pull_policy();
        // s2i knows no platforms: it builds on whichever the engine has under the builder's name.
        if let Some(platform) = self.platform_flag().filter(|_| !job.is_offline()) {
            self.engine
                .tool(job)
                .args(["pull", &platform, builder])
                .run(&format!("{} pull", self.engine.name()))
                .await?;
            policy = "never";
        }
        let scripts = self.context.join(SCAFFOLD_FOLDER).join("bin");
        let s2i = self.engine.client(job, Kind::S2i).await?.arg("build").arg(self.context).args([builder, self.tag]);
        let s2i = s2i.args(["--copy", "--keep-symlinks", "--exclude="]).arg(format!("--pull-policy={policy}"));
        let s2i = s2i.arg("--environment-file").arg(file).args(NETWORK).args(self.volumes(":ro,Z"));
        s2i.args(scripts.exists().then(|| format!("--scripts-url=file://{}", scripts.display()))).run("s2i build").await
    }

    pub(super) async fn dockerfile(&self) -> Result<()> {
        let job = self.job;
        let file = DOCKERFILES.iter().map(|name| job.root.join(name)).find(|file| file.is_file());
        let file = file.ok_or_else(|| {
            let problem = format!("{} has no Dockerfile or Containerfile", job.root.display());
            Error::project(problem, "add one whose image serves HTTP on port 8080, or use `--builder host`")
        })?;
        let pull = match (self.engine.brand, self.pull_policy()) {
            (Brand::Docker, "always") => Some("--pull"),
            (Brand::Podman | Brand::Buildah, "always") => Some("--pull=always"),
            (Brand::Podman | Brand::Buildah, "never") => Some("--pull=never"),
            _ => None,
        };
        let build = self.engine.tool(job).args(["build", "--tag", self.tag, "--file"]).arg(file);
        let build = build.args(pull).args(self.platform_flag());
        let build = build.args((self.engine.brand == Brand::Buildah).then_some("--layers"));
        let build = build.args(self.variables.keys().map(|name| format!("--build-arg={name}")));
        build.arg(self.context).run(&format!("{} build", self.engine.name())).await
    }

    fn pull_policy(&self) -> &'static str {
        match (self.job.is_offline(), self.job.options.refresh) {
            (true, _) => "never",
            (false, true) => "always",
            (false, false) => "if-not-present",
        }
    }

    fn platform_flag(&self) -> Option<String> {
        self.platform.map(|platform| format!("--platform={platform}"))
    }

    /// An engine would take a relative path for the name of a volume.
    fn volumes(&self, options: &str) -> impl Iterator<Item = String> {
        let mounts = self.job.function.build.volumes.iter();
        mounts.map(move |it| format!("--volume={}:{}{options}", self.job.root.join(&it.host_path).display(), it.path))
    }
}
