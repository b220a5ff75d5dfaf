use clap::{Args, Subcommand, ValueEnum};
use func_model::{EmptyDir, PersistentVolumeClaim, Project, Volume, VolumeSource};

use super::{Listing, save, to_remove};
use crate::{
    conventions::NoVariable,
    failure::Failure,
    output::{Output, table},
    prompt,
    session::Session,
};

/// List, add or remove what is mounted into the function
#[derive(Debug, Args)]
#[command(mut_arg("output", |output| output.global(true)), after_help = "Examples:
  func config volumes
  func config volumes -o json")]
pub(super) struct Volumes {
    #[command(subcommand)]
    verb: Option<Verb>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Subcommand)]
enum Verb {
    /// List the mounts, as with no subcommand
    #[command(
        visible_alias = "ls",
        after_help = "Examples:
  func config volumes list -o json"
    )]
    List,
    Add(Add),
    /// Remove a mount
    #[command(
        visible_alias = "rm",
        after_help = "Examples:
  func config volumes remove --mount-path /etc/shop"
    )]
    Remove {
        /// Where the function sees it
        #[arg(short, long, value_name = "PATH", add = NoVariable)]
        mount_path: Option<String>,
    },
}

/// Mount a Secret, a ConfigMap, a claim or scratch space
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func config volumes add --type secret --source shop --mount-path /etc/shop
  func config volumes add -t pvc -s data -m /data --read-only
  func config volumes add -t emptydir -m /cache --size 64Mi --medium Memory")]
struct Add {
    /// What to mount
    #[arg(short = 't', long = "type", value_name = "TYPE", ignore_case = true, add = NoVariable)]
    kind: Option<Kind>,
    /// The name of the Secret, ConfigMap or claim
    #[arg(short, long, value_name = "NAME", add = NoVariable)]
    source: Option<String>,
    /// Where the function sees it, as an absolute path
    #[arg(short, long, value_name = "PATH", add = NoVariable)]
    mount_path: Option<String>,
    /// Mount a claim read-only
    #[arg(short, long, add = NoVariable)]
    read_only: bool,
    /// The most that an emptydir may hold, such as 64Mi
    #[arg(long, add = NoVariable)]
    size: Option<String>,
    /// `Memory` keeps an emptydir in memory
    #[arg(long, add = NoVariable)]
    medium: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[value(rename_all = "lower")]
enum Kind {
    ConfigMap,
    Secret,
    Pvc,
    EmptyDir,
}

impl Volumes {
    pub(super) fn run(self, session: &Session, project: Project) -> Result<(), Failure> {
        let present = &project.function().run.volumes;
        match self.verb {
            None | Some(Verb::List) => {
                let listing = Listing::new(present.clone(), table(["PATH", "TYPE", "SOURCE"], present.iter().map(row)));
                session.printer.report(self.output.format, &listing)
            }
            Some(Verb::Add(flags)) => {
                let (volume, may_replace) = (flags.volume()?, project.environment().is_some());
                save(session, project, &self.output, |function| {
                    let summary = format!("Mounted {}", volume.path);
                    function.mount(volume, may_replace);
                    Ok(summary)
                })
            }
            Some(Verb::Remove { mount_path }) => {
                let paths = present.iter().map(|volume| volume.path.clone()).collect();
                let path = to_remove(mount_path, "--mount-path", paths)?;
                save(session, project, &self.output, |function| {
                    function.unmount(&path);
                    Ok(format!("Removed the mount at {path}"))
                })
            }
        }
    }
}

fn row(volume: &Volume) -> [String; 3] {
    let (kind, source) = match volume.source() {
        Ok(VolumeSource::Secret(name)) => ("secret", name.into()),
        Ok(VolumeSource::ConfigMap(name)) => ("configmap", name.into()),
        Ok(VolumeSource::PersistentVolumeClaim(claim)) => {
            ("pvc", format!("{}{}", claim.claim_name, if claim.read_only { " (read-only)" } else { "" }))
        }
        Ok(VolumeSource::EmptyDir(EmptyDir { medium, size_limit })) => {
            ("emptydir", medium.iter().chain(size_limit).cloned().collect::<Vec<_>>().join(" "))
        }
        Err(error) => ("invalid", error.to_string()),
    };
    [volume.path.clone(), kind.into(), source]
}

impl Add {
    /// The volume that the flags give, with what they leave out asked for.
    fn volume(self) -> Result<Volume, Failure> {
        let kind = prompt::unless_given(self.kind, "--type", || prompt::select_value("What do you want to mount?"))?;
        let is_scratch = kind == Kind::EmptyDir;
        // Secrets and ConfigMaps are read-only in any case.
        let stray = [
            ("--source", self.source.is_some() && is_scratch),
            ("--read-only", self.read_only && is_scratch),
            ("--size", self.size.is_some() && !is_scratch),
            ("--medium", self.medium.is_some() && !is_scratch),
        ];
        if let Some((flag, _)) = stray.iter().find(|(_, is_stray)| *is_stray) {
            return Err(
                Failure::usage(format!("{flag} has no effect on this type of volume")).with_hint("leave it out")
            );
        }
        let source = || prompt::unless_given(self.source, "--source", || prompt::text("What is its name?"));
        let mut volume = Volume::default();
        match kind {
            Kind::ConfigMap => volume.config_map = Some(source()?),
            Kind::Secret => volume.secret = Some(source()?),
            Kind::Pvc => {
                let claim = PersistentVolumeClaim { claim_name: source()?, read_only: self.read_only };
                volume.persistent_volume_claim = Some(claim);
            }
            Kind::EmptyDir => volume.empty_dir = Some(EmptyDir { medium: self.medium, size_limit: self.size }),
        }
        volume.path =
            prompt::unless_given(self.mount_path, "--mount-path", || prompt::text("Where, as an absolute path?"))?;
        if !volume.path.starts_with('/') {
            return Err(Failure::usage("the mount path is not absolute").with_hint("start it with `/`"));
        }
        Ok(volume)
    }
}
