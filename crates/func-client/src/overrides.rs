//! Settings given for one command, which beat func.yaml and are saved to it on success.

use std::str::FromStr;

use func_model::{Builder, DeployerKind, Env, Expose, Function, GlobalConfig, InvalidValue, Platform, check_env_name};

use crate::{Error, ExposureOverrides};

/// What to do with one stored setting. As text, the empty string is `Clear`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Override<T> {
    /// Leave it as it is.
    #[default]
    Keep,
    /// Remove it.
    Clear,
    /// Replace it.
    Set(T),
}

impl<T: Clone> Override<T> {
    /// The new value, if there is one.
    pub fn value(self) -> Option<T> {
        if let Self::Set(value) = self { Some(value) } else { None }
    }

    pub(crate) fn apply(&self, setting: &mut Option<T>) {
        match self {
            Self::Keep => {}
            Self::Clear => *setting = None,
            Self::Set(value) => *setting = Some(value.clone()),
        }
    }
}

impl<T: FromStr> FromStr for Override<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        if text.is_empty() { Ok(Self::Clear) } else { text.parse().map(Self::Set) }
    }
}

/// A change to a function's environment variables. As text, `NAME=VALUE` or `NAME-`.
#[derive(Clone, Debug, PartialEq)]
pub enum EnvChange {
    /// Sets a variable in place, or appends it.
    Set(Env),
    /// Removes the variable of this name, which must exist.
    Remove(String),
}

impl FromStr for EnvChange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let checked = |name: &str| -> Result<String, InvalidValue> { check_env_name(name).map(|()| name.to_owned()) };
        match (text.split_once('='), text.strip_suffix('-')) {
            (Some((name, value)), _) => Ok(Self::Set(Env::new(checked(name)?, value))),
            (None, Some(name)) => Ok(Self::Remove(checked(name)?)),
            (None, None) => Err(Error::EnvChangeSyntax),
        }
    }
}

impl EnvChange {
    fn apply(&self, function: &mut Function) {
        let (run, deploy) = (&mut function.run.envs, &mut function.deploy.envs);
        match self {
            // `deploy.envs` wins on the cluster, so a variable that is in both is changed there.
            Self::Set(env) => match deploy.iter_mut().chain(run.iter_mut()).find(|stored| stored.name == env.name) {
                Some(stored) => stored.value.clone_from(&env.value),
                None => run.push(env.clone()),
            },
            Self::Remove(name) => {
                [run, deploy].into_iter().for_each(|envs| envs.retain(|env| env.name.as_ref() != Some(name)));
            }
        }
    }
}

/// Changes to func.yaml's settings. Each field is named for the key that it changes.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "`Function` documents the keys")]
pub struct Overrides {
    pub registry: Override<String>,
    pub registry_insecure: Option<bool>,
    pub image: Override<String>,
    pub builder: Override<Builder>,
    /// Stored under the builder in use.
    pub builder_image: Override<String>,
    pub base_image: Override<String>,
    /// An empty list removes the setting.
    pub platforms: Option<Vec<Platform>>,
    pub git_url: Override<String>,
    pub git_revision: Override<String>,
    /// `build.git.contextDir`.
    pub git_dir: Override<String>,
    pub pvc_size: Override<String>,
    pub remote_storage_class: Override<String>,
    pub namespace: Override<String>,
    pub deployer: Override<DeployerKind>,
    pub expose: Override<Expose>,
    pub domain: Override<String>,
    pub exposure: ExposureOverrides,
    pub service_account_name: Override<String>,
    pub image_pull_secret: Override<String>,
    pub interceptor_namespace: Override<String>,
    pub management_disabled: Option<bool>,
    /// Applied in order.
    pub envs: Vec<EnvChange>,
}

impl Overrides {
    /// Makes these changes and no others, so that saving never freezes a default into func.yaml.
    pub(crate) fn apply(&self, function: &mut Function, global: &GlobalConfig) {
        self.registry.apply(&mut function.registry);
        self.image.apply(&mut function.image);
        self.namespace.apply(&mut function.namespace);
        self.deployer.apply(&mut function.deployer);
        self.expose.apply(&mut function.expose);
        self.domain.apply(&mut function.domain);
        function.registry_insecure = self.registry_insecure.unwrap_or(function.registry_insecure);

        let build = &mut function.build;
        self.builder.apply(&mut build.builder);
        self.base_image.apply(&mut build.base_image);
        if let Some(platforms) = &self.platforms {
            build.platforms.clone_from(platforms);
        }
        self.git_url.apply(&mut build.git.url);
        self.git_revision.apply(&mut build.git.revision);
        self.git_dir.apply(&mut build.git.context_dir);
        self.pvc_size.apply(&mut build.pvc_size);
        self.remote_storage_class.apply(&mut build.remote_storage_class);
        let builder = build.builder.or(global.builder).unwrap_or_default().to_string();
        let mut builder_image = build.builder_images.remove(&builder);
        self.builder_image.apply(&mut builder_image);
        build.builder_images.extend(builder_image.map(|image| (builder, image)));

        let deploy = &mut function.deploy;
        self.exposure.apply(&mut deploy.exposure);
        self.service_account_name.apply(&mut deploy.service_account_name);
        self.image_pull_secret.apply(&mut deploy.image_pull_secret);
        self.interceptor_namespace.apply(&mut deploy.interceptor_namespace);
        deploy.management_disabled = self.management_disabled.unwrap_or(deploy.management_disabled);

        self.envs.iter().for_each(|change| change.apply(function));
    }

    /// Removing a variable that is not there is most likely a typo, which would leave the real one set.
    pub(crate) fn check_removals(&self, function: &Function) -> Result<(), Error> {
        let mut names: Vec<String> = function.cluster_envs().into_iter().filter_map(|env| env.name).collect();
        for change in &self.envs {
            match change {
                EnvChange::Set(env) => names.extend(env.name.clone()),
                EnvChange::Remove(name) if names.contains(name) => {}
                EnvChange::Remove(name) => return Err(Error::EnvNotSet { name: name.clone() }),
            }
        }
        Ok(())
    }
}
