//! Following objects of any kind as they change.

use futures::{StreamExt, stream::BoxStream};
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind},
    runtime::{WatchStreamExt, watcher},
};

use super::{Cluster, Object, Query};
use crate::Result;

/// What a watch has seen.
pub enum Change {
    /// All that matches now. Comes first, and again whenever the watch had to start over.
    All(Vec<Object>),
    /// An object is new or has changed.
    Put(Object),
    /// An object has been deleted.
    Gone(Object),
}

impl Change {
    pub(super) fn apply_to(self, known: &mut Vec<Object>) {
        match self {
            Self::All(objects) => *known = objects,
            Self::Gone(object) => known.retain(|old| old.uid() != object.uid()),
            Self::Put(object) => {
                known.retain(|old| old.uid() != object.uid());
                known.push(object);
            }
        }
    }
}

impl Cluster {
    /// Lists, then watches, for ever: after an error the stream goes on with a backoff.
    pub fn watch(&self, query: Query) -> BoxStream<'static, Result<Change>> {
        let kind = &query.kind;
        let version = kind.api_version.rsplit('/').next().unwrap_or_default();
        let resource =
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(kind.group(), version, &kind.name), &kind.plural);
        let api = match query.namespace.as_str() {
            "" => Api::<DynamicObject>::all_with(self.client.clone(), &resource),
            namespace => Api::namespaced_with(self.client.clone(), namespace, &resource),
        };
        let config = watcher::Config::default().labels(&query.labels).fields(&query.fields);
        let (cluster, action) = (self.clone(), format!("watch {query}"));
        let mut listed = Vec::new();
        let translate = move |event| {
            let wrap = |object| Object::from_json(query.kind.clone(), serde_json::json!(object));
            std::future::ready(match event {
                Ok(watcher::Event::Init) => {
                    listed.clear();
                    None
                }
                Ok(watcher::Event::InitApply(object)) => {
                    listed.push(wrap(object));
                    None
                }
                Ok(watcher::Event::InitDone) => Some(Ok(Change::All(std::mem::take(&mut listed)))),
                Ok(watcher::Event::Apply(object)) => Some(Ok(Change::Put(wrap(object)))),
                Ok(watcher::Event::Delete(object)) => Some(Ok(Change::Gone(wrap(object)))),
                Err(watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error)) => {
                    Some(Err(cluster.failure(&action, error)))
                }
                // A watch that breaks off or expires is routine.
                Err(_) => None,
            })
        };
        watcher(api, config).default_backoff().filter_map(translate).boxed()
    }
}
