//! What a function leaves on the cluster when its `name` changes.

use func_model::{Function, ImageRef};

use crate::{Client, Event, Locator};

impl Client {
    /// Warns if the last deploy that `function` records was made under another name, and still runs.
    ///
    /// func.yaml does not record that name, but the image is called after it. The function may as well be a copy of
    /// the other's folder, so nothing is deleted.
    pub(crate) async fn name_former_self(&self, function: &Function) -> Option<()> {
        let (namespace, image) = function.deploy.namespace.as_ref().zip(function.deploy.image.as_ref())?;
        let recorded: ImageRef = image.parse().ok()?;
        let name = recorded.repository().rsplit('/').next().filter(|name| *name != function.name)?;
        let former = self.describe(&Locator { name: name.into(), ..Locator::of(function) }).await.ok()?;
        (former.image == *image).then(|| {
            self.emit(Event::Warning(format!(
                "this function was last deployed as `{name}`, which is still running; if it has been renamed, \
                 `func delete {name} --namespace {namespace}` removes that"
            )));
        })
    }
}
