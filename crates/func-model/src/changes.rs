//! Changes to a function's lists, whose items are known by name. [`crate::Project::edit`] checks and saves them.

use crate::{Function, Label, Subscription, Volume};

impl Function {
    /// Adds a label, or changes its value.
    pub fn set_label(&mut self, key: &str, value: impl Into<String>) {
        // Of labels with one key, the last counts.
        match self.deploy.labels.iter_mut().rfind(|label| label.key == key) {
            Some(label) => label.value = value.into(),
            None => self.deploy.labels.push(Label::new(key, value)),
        }
    }

    /// Removes a label, if it is there.
    pub fn remove_label(&mut self, key: &str) {
        self.deploy.labels.retain(|label| label.key != key);
    }

    /// Adds a volume. Another at the same path gives way if `may_replace`; otherwise it stays, and the check fails.
    pub fn mount(&mut self, volume: Volume, may_replace: bool) {
        match self.run.volumes.iter_mut().find(|other| other.clean_path() == volume.clean_path()) {
            Some(other) if may_replace || *other == volume => *other = volume,
            _ => self.run.volumes.push(volume),
        }
    }

    /// Removes the volume at `path`, however that is spelt, if there is one.
    pub fn unmount(&mut self, path: &str) {
        let path = Volume { path: path.into(), ..Volume::default() }.clean_path();
        self.run.volumes.retain(|volume| volume.clean_path() != path);
    }

    /// Subscribes to a Broker, or adds `filters` to the first subscription to it.
    pub fn subscribe(&mut self, broker: &str, filters: impl IntoIterator<Item = (String, String)>) {
        let subscriptions = &mut self.deploy.subscriptions;
        match subscriptions.iter_mut().find(|subscription| subscription.source == broker) {
            Some(subscription) => subscription.filters.extend(filters),
            None => subscriptions.push(Subscription { source: broker.into(), filters: filters.into_iter().collect() }),
        }
    }

    /// Removes every subscription to a Broker.
    pub fn unsubscribe(&mut self, broker: &str) {
        self.deploy.subscriptions.retain(|subscription| subscription.source != broker);
    }
}
