//! Saving a change: read again under a lock, patch the text, and prove the result by reading it.

use std::sync::Arc;

use super::Project;
use crate::{
    Error, Function, Problem, SPEC_VERSION, Source, decode::model, files, layer::Layer, overlay, text::data_of,
    yaml::Document,
};

impl Project {
    /// Saves what `change` does to the function, and says whether that was anything.
    ///
    /// The files are read again under a lock, so `change` sees what others saved meanwhile, and only what it changes
    /// is written: to the overlay if there is one. A change that adds an error is refused.
    pub fn edit(&mut self, change: impl FnOnce(&mut Function)) -> Result<bool, Error> {
        let _lock = files::lock(self.file())?;
        self.refresh()?;
        let mut wanted = self.function.clone();
        change(&mut wanted);
        if wanted == self.function {
            return Ok(false);
        }
        self.refuse_new_errors(&wanted)?;
        let edited = self.edited(&wanted)?;
        if edited.top().source.text == self.top().source.text {
            return Ok(false);
        }
        files::replace(self.file(), &edited.top().source.text)?;
        *self = edited;
        Ok(true)
    }

    /// Loads again, if a file has changed.
    pub(super) fn refresh(&mut self) -> Result<(), Error> {
        let is_fresh =
            |layer: &Layer| matches!(Source::open(&layer.source.file), Ok(Some(now)) if now.text == layer.source.text);
        if !self.layers().all(is_fresh) {
            *self = Self::load(&self.root, self.environment())?;
        }
        Ok(())
    }

    fn refuse_new_errors(&self, wanted: &Function) -> Result<(), Error> {
        let mut errors = wanted.validate();
        errors.retain(Problem::is_error);
        if !errors.is_empty() {
            // Not by path: removing an item renumbers those after it.
            let old = self.function.validate();
            let mut old: Vec<_> = old.iter().map(|problem| (problem.code, &problem.fix)).collect();
            errors.retain(|new| {
                old.iter().position(|old| *old == (new.code, &new.fix)).map(|at| old.swap_remove(at)).is_none()
            });
        }
        if errors.is_empty() { Ok(()) } else { Err(Error::Invalid(errors)) }
    }

    /// The project with its text changed to say `wanted`, proven by reading that text.
    fn edited(&self, wanted: &Function) -> Result<Self, Error> {
        let uneditable = || Error::Uneditable { file: self.file().into() };
        let (before, after) = (self.function.to_value(), wanted.to_value());
        if let Some(layer) = &self.overlay {
            let inherited = overlay::inheritance(&self.base.value);
            let rebased = overlay::rebase(&inherited, &layer.value, &before, &after);
            let text =
                layer.document.patch(&(&layer.value).into(), &(&rebased).into()).map_err(|_| uneditable())?.source();
            let overlay = Layer::overlay(Source { text, file: self.file().into() })?;
            let edited = self.with_layers(Arc::clone(&self.base), Some(overlay.into()))?;
            let expected = model::<Function>(&overlay::merge(&inherited, &rebased))?;
            return if edited.function == expected { Ok(edited) } else { Err(uneditable()) };
        }
        let expected: Function = model(&after)?;
        let attempt = |document: &Document| -> Result<Self, Error> {
            let text = document.patch(&data_of(&before), &data_of(&after)).map_err(|_| uneditable())?.source();
            Some(self.with_base(text)?).filter(|edited| edited.function == expected).ok_or_else(uneditable)
        };
        // A current file keeps even the leftovers that a migration would tidy.
        let is_current = self.base.version.as_ref().is_some_and(|version| *version >= SPEC_VERSION);
        if is_current
            && self.base.document.source() != self.base.source.text
            && let Ok(edited) = attempt(&self.base.source.parse()?)
        {
            return Ok(edited);
        }
        attempt(&self.base.document)
    }

    pub(super) fn with_base(&self, text: String) -> Result<Self, Error> {
        let base = Layer::base(Source { text, file: self.base.source.file.clone() }, self.modified)?;
        self.with_layers(base.into(), self.overlay.clone())
    }

    fn with_layers(&self, base: Arc<Layer>, overlay: Option<Arc<Layer>>) -> Result<Self, Error> {
        Self::assemble(self.root.clone(), self.environment.clone(), self.modified, base, overlay)
    }
}
