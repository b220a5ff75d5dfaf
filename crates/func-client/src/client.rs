//! The one place where the parts are wired together.

use std::{collections::BTreeMap, env, path::PathBuf, sync::Arc, thread, time::Duration};

use func_build::{BuildOptions, Cache, Credential, Registries, RegistryOptions};
use func_deployers::{Cluster, ConnectOptions, Deployers};
use func_model::{Events, GlobalConfig};
use futures::FutureExt;
use tokio::sync::{Mutex, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::{Error, Event, Result, platform::is_uninstalled};

/// Adds a deployer, exposer or interceptor resolver to the built-in ones.
pub type Extension = Arc<dyn Fn(Deployers) -> Deployers + Send + Sync>;

/// What a [`Client`] works with. The default has none of the user's registry logins or variables; see [`Self::ambient`].
#[derive(Clone, Default)]
pub struct ClientOptions {
    /// The cluster to use, such as `Cluster::new(kube_client)`. Unset, `connect` finds one when it is first needed.
    pub cluster: Option<Cluster>,
    /// The kubeconfig and context to use.
    pub connect: ConnectOptions,
    /// Defaults for what a function does not set.
    pub settings: GlobalConfig,
    /// The values of `{{ env:NAME }}` in func.yaml.
    pub variables: BTreeMap<String, String>,
    /// How to reach registries.
    pub registries: RegistryOptions,
    /// The only login to try at the registry of the function's image.
    pub credential: Option<Credential>,
    /// The settings of builds that func.yaml does not hold.
    pub build: BuildOptions,
    /// Where layers are kept between builds. Unset, that is in the function's `.func` folder.
    pub cache: Option<PathBuf>,
    /// The image of `func-util`, for pipelines and for the pod that carries connections into the cluster.
    pub utils_image: Option<String>,
    /// The settings of builds on the cluster.
    pub pipelines: crate::PipelineOptions,
    /// Changes to the built-in deployers.
    pub extension: Option<Extension>,
    /// Where progress goes.
    pub events: Events<Event>,
    /// Stops a build, a deploy or a call, which then undoes what it began. Other workflows can simply be dropped.
    pub cancellation: CancellationToken,
}

impl ClientOptions {
    /// With this user's registry logins, certificates, build cache and environment variables.
    pub fn ambient() -> Self {
        let variables =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self {
            variables: variables.collect(),
            registries: RegistryOptions::ambient(),
            cache: Cache::default_dir(),
            ..Self::default()
        }
    }
}

/// Runs func's workflows. Clones share connections.
#[derive(Clone)]
pub struct Client {
    pub(crate) options: Arc<ClientOptions>,
    /// By the context asked for.
    clusters: Arc<Mutex<BTreeMap<Option<String>, Cluster>>>,
    /// By host, and whether it is insecure.
    pub(crate) registry_clients: Arc<std::sync::Mutex<BTreeMap<(String, bool), Registries>>>,
    /// Builds of many functions would otherwise start as many compilers.
    pub(crate) build_slots: Arc<Semaphore>,
}

impl Client {
    /// Nothing is read or contacted until a workflow needs it.
    pub fn new(options: ClientOptions) -> Self {
        let build_slots =
            Arc::new(Semaphore::new(thread::available_parallelism().map_or(2, |cores| cores.get().max(2))));
        Self { options: Arc::new(options), clusters: Arc::default(), registry_clients: Arc::default(), build_slots }
    }

    /// A clone whose progress goes to `events`.
    pub fn with_events(&self, events: Events<Event>) -> Self {
        Self { options: Arc::new(ClientOptions { events, ..(*self.options).clone() }), ..self.clone() }
    }

    /// The settings in use.
    pub fn options(&self) -> &ClientOptions {
        &self.options
    }

    /// Connects, making no request. `pinned` is a function's `context`: it is used, and asking for another is an error.
    pub async fn connect(&self, pinned: Option<&str>) -> Result<Deployers> {
        let options = &*self.options;
        let asked = options.cluster.as_ref().map_or(options.connect.context.as_deref(), Cluster::context);
        if let Some((pinned, asked)) = pinned.zip(asked).filter(|(pinned, asked)| pinned != asked) {
            return Err(Error::WrongContext { pinned: pinned.into(), asked: asked.into() });
        }
        let cluster = match &options.cluster {
            Some(cluster) => cluster.clone(),
            None => self.cluster_of(asked.or(pinned).map(String::from)).await?,
        };
        let mut deployers = Deployers::new(cluster, options.events.nested(Event::Cluster));
        deployers = func_ocproute::install(deployers).with_cancellation(options.cancellation.clone());
        deployers = deployers.with_uninstall_probe(|cluster, kind| Box::pin(is_uninstalled(cluster, kind)));
        if let Some(image) = &options.utils_image {
            deployers = deployers.with_tunnel_image(image.clone());
        }
        if let Some(extend) = &options.extension {
            deployers = extend(deployers);
        }
        Ok(deployers)
    }

    async fn cluster_of(&self, context: Option<String>) -> Result<Cluster> {
        let mut clusters = self.clusters.lock().await;
        if let Some(cluster) = clusters.get(&context) {
            return Ok(cluster.clone());
        }
        let connect = ConnectOptions { context: context.clone(), ..self.options.connect.clone() };
        let cluster = Cluster::connect(&connect).await?;
        clusters.insert(context, cluster.clone());
        Ok(cluster)
    }

    pub(crate) fn emit(&self, event: Event) {
        self.options.events.emit(event);
    }

    /// For work that may make a tunnel pod, and removes it when cancelled: it gets a moment for that.
    pub(crate) async fn winding_down<T>(&self, work: impl Future<Output = func_deployers::Result<T>>) -> Result<T> {
        let moment_passed = async {
            self.options.cancellation.cancelled().await;
            tokio::time::sleep(Duration::from_secs(1)).await;
        };
        tokio::select! {
            outcome = work => Ok(outcome?),
            () = moment_passed => Err(func_deployers::Error::Cancelled.into()),
        }
    }

    /// Drops `work` on cancellation, so it must be work that leaves nothing to undo.
    pub(crate) fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
        let outcome = self.options.cancellation.run_until_cancelled(Box::pin(work));
        outcome.map(|outcome| outcome.unwrap_or(Err(func_deployers::Error::Cancelled.into())))
    }
}
