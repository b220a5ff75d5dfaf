//! The kinds of object, and where the API server keeps them.

use std::{borrow::Cow, fmt};

/// A kind of object at one API version.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    /// `group/version`, or just the version for the core group.
    pub api_version: Cow<'static, str>,
    /// As in an object's `kind`.
    pub name: Cow<'static, str>,
    /// As in URLs and RBAC rules.
    pub plural: Cow<'static, str>,
}

#[allow(missing_docs, reason = "the names are those of the kinds")]
impl Kind {
    pub const CLAIM: Self = Self::new("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
    pub const CONFIG_MAP: Self = Self::new("v1", "ConfigMap", "configmaps");
    pub const DEPLOYMENT: Self = Self::new("apps/v1", "Deployment", "deployments");
    pub const EVENT: Self = Self::new("v1", "Event", "events");
    pub const NAMESPACE: Self = Self::new("v1", "Namespace", "namespaces");
    pub const NODE: Self = Self::new("v1", "Node", "nodes");
    pub const POD: Self = Self::new("v1", "Pod", "pods");
    pub const REPLICA_SET: Self = Self::new("apps/v1", "ReplicaSet", "replicasets");
    pub const SECRET: Self = Self::new("v1", "Secret", "secrets");
    pub const SECURITY_CONSTRAINTS: Self =
        Self::new("security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints");
    pub const SERVICE: Self = Self::new("v1", "Service", "services");
    pub const SERVICE_ACCOUNT: Self = Self::new("v1", "ServiceAccount", "serviceaccounts");
}

impl Kind {
    /// A kind that is known at compile time.
    pub const fn new(api_version: &'static str, name: &'static str, plural: &'static str) -> Self {
        Self { api_version: Cow::Borrowed(api_version), name: Cow::Borrowed(name), plural: Cow::Borrowed(plural) }
    }

    /// The API group; empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The object of this kind with that name. The namespace is empty for cluster-wide kinds.
    pub fn id(&self, namespace: &str, name: &str) -> Id {
        Id { kind: self.clone(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    /// Whether every cluster serves this kind.
    pub(crate) fn is_built_in(&self) -> bool {
        !self.group().contains('.')
    }

    pub(crate) fn path(&self, namespace: &str) -> String {
        let root = api_root(&self.api_version);
        match namespace {
            "" => format!("{root}/{}", self.plural),
            _ => format!("{root}/namespaces/{}/{}", escape(namespace), self.plural),
        }
    }
}

pub(super) fn api_root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

pub(super) fn escape(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// Names one object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    /// Its kind.
    pub kind: Kind,
    /// Its namespace; empty for cluster-wide kinds.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

impl Id {
    pub(crate) fn path(&self) -> String {
        format!("{}/{}", self.kind.path(&self.namespace), escape(&self.name))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(formatter, "{} {}", self.kind.name, self.name),
            namespace => write!(formatter, "{} {namespace}/{}", self.kind.name, self.name),
        }
    }
}

/// Selects objects of one kind, to list or to watch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    /// Their kind.
    pub kind: Kind,
    /// Their namespace; empty for all.
    pub namespace: String,
    /// A label selector; empty for all.
    pub labels: String,
    /// A field selector; empty for all.
    pub fields: String,
    /// Lists leave out all but `metadata`.
    pub metadata_only: bool,
}

impl Query {
    /// The objects of `kind` in `namespace` that match the label selector.
    pub fn new(kind: Kind, namespace: &str, labels: impl Into<String>) -> Self {
        Self {
            kind,
            namespace: namespace.to_owned(),
            labels: labels.into(),
            fields: String::new(),
            metadata_only: false,
        }
    }

    pub(super) fn only(id: &Id) -> Self {
        Self { fields: format!("metadata.name={}", id.name), ..Self::new(id.kind.clone(), &id.namespace, "") }
    }
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(formatter, "{} cluster-wide", self.kind.plural),
            namespace => write!(formatter, "{} in namespace `{namespace}`", self.kind.plural),
        }
    }
}
