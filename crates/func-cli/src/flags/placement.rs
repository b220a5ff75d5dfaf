//! The flags that say where and how a function runs, which `deploy`, `diff` and `export` share.

use clap::Args;
use clap_complete::ArgValueCandidates;
use func_client::{EntryChange, ExposureOverrides, Override, Overrides};
use func_model::{DeployerKind, Expose};

use super::{choice, given};
use crate::{candidates, conventions::NoVariable};

pub(crate) const CLUSTER: &str = "On the cluster";
const EXPOSURE: &str = "Reaching it from outside";

#[derive(Debug, Args)]
pub(crate) struct Placement {
    /// The namespace to deploy to [default: func.yaml's, else the context's]
    #[arg(short, long, add = ArgValueCandidates::new(candidates::namespaces), help_heading = CLUSTER)]
    namespace: Option<Override<String>>,
    /// What runs the function [default: knative where it is installed, else raw]
    #[arg(long, value_parser = choice::<Override<DeployerKind>, _>(DeployerKind::ALL), help_heading = CLUSTER)]
    deployer: Option<Override<DeployerKind>>,
    /// How the function is reached from outside the cluster [default: none]
    #[arg(long, value_name = "HOW", value_parser = choice::<Override<Expose>, _>(Expose::ALL), help_heading = EXPOSURE)]
    expose: Option<Override<Expose>>,
    /// The DNS name of an exposed function
    #[arg(long, help_heading = EXPOSURE)]
    domain: Option<Override<String>>,
    #[command(flatten)]
    exposure: Exposure,
    /// The namespace of KEDA's HTTP interceptor [default: openshift-keda on OpenShift, else keda]
    #[arg(long, value_name = "NAMESPACE", help_heading = CLUSTER)]
    interceptor_namespace: Option<Override<String>>,
}

impl Placement {
    /// `others`, with what these flags set.
    pub(crate) fn over(&self, others: Overrides) -> Overrides {
        Overrides {
            namespace: given(&self.namespace),
            deployer: given(&self.deployer),
            expose: given(&self.expose),
            domain: given(&self.domain),
            exposure: self.exposure.overrides(),
            interceptor_namespace: given(&self.interceptor_namespace),
            ..others
        }
    }
}

/// The flags for `deploy.exposure`.
#[derive(Debug, Args)]
struct Exposure {
    /// The IngressClass [default: the cluster's], or the load balancer's class
    #[arg(long, value_name = "NAME", help_heading = EXPOSURE)]
    exposure_class: Option<Override<String>>,
    /// The Gateway to attach to [default: the only one that can carry the function]
    #[arg(long, value_name = "NAMESPACE/NAME", help_heading = EXPOSURE)]
    gateway: Option<Override<String>>,
    /// The Secret with the TLS certificate of an Ingress or a Route
    #[arg(long, value_name = "NAME", help_heading = EXPOSURE)]
    tls_secret: Option<Override<String>>,
    /// Label the exposing object with KEY=VALUE, or remove a label with KEY-; may be repeated
    #[arg(long, value_name = "KEY=VALUE", add = NoVariable, help_heading = EXPOSURE)]
    exposure_label: Vec<EntryChange>,
    /// Annotate the exposing object with KEY=VALUE, or remove an annotation with KEY-; may be repeated
    #[arg(long, value_name = "KEY=VALUE", add = NoVariable, help_heading = EXPOSURE)]
    exposure_annotation: Vec<EntryChange>,
}

impl Exposure {
    fn overrides(&self) -> ExposureOverrides {
        ExposureOverrides {
            class: given(&self.exposure_class),
            gateway: given(&self.gateway),
            tls_secret: given(&self.tls_secret),
            labels: self.exposure_label.clone(),
            annotations: self.exposure_annotation.clone(),
        }
    }
}
