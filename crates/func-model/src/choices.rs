//! Settings that take one of a few words.

use crate::InvalidValue;

/// Declares an enum whose variants are written as the given words.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident as $what:literal { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every value.
            pub const ALL: [Self; [$($word),+].len()] = [$(Self::$variant),+];

            /// The word for this value in func.yaml and on the command line.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = InvalidValue;

            fn from_str(text: &str) -> Result<Self, InvalidValue> {
                let found = Self::ALL.into_iter().find(|choice| choice.as_str() == text);
                found.ok_or_else(|| InvalidValue::not_one_of($what, text, &[$($word),+]))
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "enum": [$($word),+] })
            }
        }
    };
}

choice! {
    /// What runs a function on the cluster.
    DeployerKind as "deployer" {
        /// A Knative Service.
        Knative = "knative",
        /// A plain Deployment and Service.
        Raw = "raw",
        /// A Deployment that KEDA's HTTP add-on scales.
        Keda = "keda",
    }
}

choice! {
    /// How a function is reached from outside the cluster.
    Expose as "way to expose a function" {
        /// It is not.
        None = "none",
        /// An OpenShift Route.
        Route = "route",
        /// An Ingress.
        Ingress = "ingress",
        /// A Gateway API HTTPRoute.
        Gateway = "gateway",
        /// A Service of type LoadBalancer.
        LoadBalancer = "loadbalancer",
    }
}

choice! {
    /// What turns source into an image.
    #[derive(Default)]
    Builder as "builder" {
        /// This machine's own toolchain, with no container engine.
        #[default]
        Host = "host",
        /// Cloud Native Buildpacks.
        Pack = "pack",
        /// Source-to-Image.
        S2i = "s2i",
        /// The function's own Dockerfile.
        Dockerfile = "dockerfile",
    }
}

choice! {
    /// What a function receives.
    #[derive(Default)]
    InvokeFormat as "invocation format" {
        /// Plain HTTP requests.
        #[default]
        Http = "http",
        /// CloudEvents over HTTP.
        CloudEvent = "cloudevent",
    }
}

choice! {
    /// What the autoscaler measures.
    Metric as "scaling metric" {
        /// Requests in flight.
        Concurrency = "concurrency",
        /// Requests a second.
        Rps = "rps",
    }
}
