//! What the gate has found and settled.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use func_model::{DeployerKind, Digest, Platform};

use crate::{
    Blueprint, DeployRequest, Deployer, Error, Facts, Manifests, Result,
    cluster::still_there,
    exposure::{plan::ExposurePlan, wanted::Wanted},
    related::Related,
    render::compose,
};

/// After a build, what the gate saw is too old to write on.
const FRESH_FOR: Duration = Duration::from_secs(2);

/// A deploy that has passed the gate, and lacks only an image.
#[derive(Clone)]
pub struct Plan {
    pub(crate) request: DeployRequest,
    pub(crate) deployer: Arc<dyn Deployer>,
    pub(crate) facts: Facts,
    pub(crate) exposure: ExposurePlan,
    pub(crate) related: Related,
    pub(super) node_platforms: Option<Vec<Platform>>,
    pub(super) made: Instant,
}

impl Plan {
    /// The deployer that will be used.
    pub fn deployer(&self) -> DeployerKind {
        self.deployer.kind()
    }

    /// The platforms of the cluster's nodes, if the account may see any.
    pub fn node_platforms(&self) -> Option<Vec<Platform>> {
        self.node_platforms.clone()
    }

    /// Whether the cluster is OpenShift.
    pub fn is_openshift(&self) -> bool {
        self.facts.openshift
    }

    /// The image that the function runs at present.
    pub fn deployed_image(&self) -> Option<&str> {
        self.facts.live.image()
    }

    pub(crate) fn is_fresh(&self) -> bool {
        self.made.elapsed() < FRESH_FOR
    }

    pub(crate) fn blueprint<'a>(&'a self, image: &'a str, facts: &'a Facts) -> Blueprint<'a> {
        self.request.blueprint(image, facts)
    }

    pub(crate) fn render(&self, image: &str, facts: &Facts) -> Result<Manifests> {
        self.render_with(image, facts, self.exposure.wanted.as_ref())
    }

    pub(crate) fn render_with(&self, image: &str, facts: &Facts, exposure: Option<&Wanted>) -> Result<Manifests> {
        compose(&*self.deployer, &self.blueprint(image, facts), &self.request.amendments, exposure)
    }

    /// As like the image to come as can be known before the build, since mutations may match on it.
    pub(super) fn stand_in_image(&self) -> String {
        let function = &self.request.function;
        let built = function.image_to_build().ok().flatten().map(|name| match name.digest() {
            Some(_) => name.to_string(),
            None => name.with_digest(Digest::from_sha256([0; 32])).to_string(),
        });
        built.or_else(|| function.deploy.image.clone()).unwrap_or_else(|| function.name.clone())
    }

    /// Renders with a stand-in image, to meet now whatever rendering or a name in use would refuse later.
    pub(super) fn rehearse(&self, image: &str) -> Result<Manifests> {
        let live = &self.facts.live;
        let manifests = self.render(image, &self.facts)?;
        for existing in manifests.objects().filter_map(|object| live.get(&object.id())) {
            if !live.owns(existing) {
                return Err(Error::Foreign(Box::new(existing.id())));
            }
            if existing.is_terminating() {
                return Err(still_there(&existing.id()));
            }
        }
        Ok(manifests)
    }
}
