//! A function's folder: its func.yaml, and the overlay of the environment in use.

mod edit;
mod migrated;

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
pub use migrated::Migrated;

use crate::{
    Error, Function, KeyPath, Location, Problem, ProblemKind, SPEC_VERSION, Source,
    decode::model,
    files,
    invalid::excerpt,
    layer::Layer,
    local::{SCHEMA_FILE, STATE_DIRECTORY},
    overlay, state_directory,
};

/// The name of the file that makes a folder a function.
pub const FUNCTION_FILE: &str = "func.yaml";

/// A function as read from its folder. Loading writes nothing; [`Project::edit`] is the one way to save.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    environment: Option<String>,
    /// When func.yaml was last changed, which stands in for a missing `created`.
    modified: Timestamp,
    base: Arc<Layer>,
    overlay: Option<Arc<Layer>>,
    function: Function,
    /// What reading found. Nothing here was left out of `function` but unknown keys.
    problems: Vec<Problem>,
}

impl Project {
    /// Reads the function in `root`, migrated in memory, with `func.<environment>.yaml` laid over it.
    ///
    /// Fails if a setting cannot be read. Whether the settings are right is for [`Project::check`] to say.
    pub fn load(root: &Path, environment: Option<&str>) -> Result<Self, Error> {
        let root = std::path::absolute(if root.as_os_str().is_empty() { Path::new(".") } else { root })?;
        let file = root.join(FUNCTION_FILE);
        let source = Source::open(&file)?.ok_or_else(|| Error::NotFound { root: root.clone() })?;
        let modified = fs_err::metadata(&file)?.modified()?.try_into().unwrap_or_default();
        let base = Layer::base(source, modified)?;
        let overlay = environment.map(|name| Layer::overlay(open_overlay(&root, name)?)).transpose()?;
        Self::assemble(root, environment.map(Into::into), modified, base.into(), overlay.map(Arc::new))
    }

    /// Writes a new func.yaml in `root`, and beside it the schema that it points editors to.
    pub fn create(root: &Path, function: &Function) -> Result<Self, Error> {
        let problems = function.validate();
        if problems.iter().any(Problem::is_error) {
            return Err(Error::Invalid(problems));
        }
        let mut function = function.clone();
        function.spec_version.get_or_insert(SPEC_VERSION);
        function.created.get_or_insert_with(Timestamp::now);
        let text = format!("# yaml-language-server: $schema={STATE_DIRECTORY}/{SCHEMA_FILE}\n{}", function.to_yaml());
        fs_err::create_dir_all(root)?;
        files::create(&root.join(FUNCTION_FILE), &text).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::AlreadyExists { root: root.into() },
            _ => error.into(),
        })?;
        state_directory(root)?;
        Self::load(root, None)
    }

    /// The function's folder, as an absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The environment in use.
    pub fn environment(&self) -> Option<&str> {
        self.environment.as_deref()
    }

    /// The file that [`Project::edit`] writes: the overlay if there is one, else func.yaml.
    pub fn file(&self) -> &Path {
        &self.top().source.file
    }

    /// The function's settings.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// What reading the files turned up: unknown keys, dropped settings, a newer format.
    pub fn warnings(&self) -> &[Problem] {
        &self.problems
    }

    /// Checks `function`, which is this project's with any flags applied, and returns the warnings.
    ///
    /// Those include [`Project::warnings`]. Each problem has its file and line, unless the value came from a flag.
    pub fn check(&self, function: &Function) -> Result<Vec<Problem>, Error> {
        let problems = self.problems_of(function);
        if problems.iter().any(Problem::is_error) { Err(Error::Invalid(problems)) } else { Ok(problems) }
    }

    /// Where the setting at `path` is written, such as `KeyPath::from("deploy.mutations").index(2)`.
    pub(crate) fn locate(&self, path: &KeyPath) -> Option<Location> {
        let settings = self.function.to_value();
        self.layers().find_map(|layer| layer.find(&layer.source.locator(&layer.document), path, &settings))
    }

    fn assemble(
        root: PathBuf,
        environment: Option<String>,
        modified: Timestamp,
        base: Arc<Layer>,
        overlay: Option<Arc<Layer>>,
    ) -> Result<Self, Error> {
        let function: Function = match &overlay {
            Some(overlay) => model(&overlay::merge(&overlay::inheritance(&base.value), &overlay.value))?,
            None => model(&base.value)?,
        };
        let problems: Vec<_> =
            base.problems.iter().chain(overlay.iter().flat_map(|layer| &layer.problems)).cloned().collect();
        let is_unusable = function.name.is_empty() || function.runtime.is_empty() || problems.iter().any(loses_a_value);
        let project = Self { root, environment, modified, base, overlay, function, problems };
        if is_unusable { Err(Error::Invalid(project.problems_of(&project.function))) } else { Ok(project) }
    }

    fn top(&self) -> &Layer {
        self.overlay.as_ref().unwrap_or(&self.base)
    }

    /// The files, the one that wins first.
    fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.overlay.iter().chain([&self.base]).map(Arc::as_ref)
    }

    /// Every problem in the order of the files, each with its place.
    fn problems_of(&self, function: &Function) -> Vec<Problem> {
        let mut found = function.validate();
        // A value that could not be read is absent from `function`: what follows from that is not news.
        let faulty = self.problems.iter().filter(|problem| loses_a_value(problem)).map(|problem| &problem.path.0[..]);
        let faulty: HashSet<_> = faulty.collect();
        let parents: HashSet<_> = faulty.iter().filter_map(|path| Some(path.split_last()?.1)).collect();
        found.retain(|Problem { path, .. }| {
            !parents.contains(&path.0[..]) && !(0..=path.0.len()).any(|depth| faulty.contains(&path.0[..depth]))
        });
        if !found.is_empty() {
            let settings = function.to_value();
            for layer in self.layers() {
                let locator = layer.source.locator(&layer.document);
                for problem in found.iter_mut().filter(|problem| problem.location.is_none()) {
                    problem.location = layer.find(&locator, &problem.path, &settings);
                }
            }
        }
        found.extend(self.problems.iter().cloned());
        found.sort_by_key(|problem| problem.location.as_ref().map(|at| (at.file != self.base.source.file, at.line)));
        found
    }
}

fn loses_a_value(problem: &Problem) -> bool {
    problem.is_error() && problem.code != ProblemKind::UnknownKey
}

fn open_overlay(root: &Path, environment: &str) -> Result<Source, Error> {
    match overlay::file_name(environment).map(|name| Source::open(&root.join(name))).transpose()?.flatten() {
        Some(source) => Ok(source),
        None => Err(Error::UnknownEnvironment { name: excerpt(environment), known: overlay::environments(root)? }),
    }
}
