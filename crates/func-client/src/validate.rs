//! Checking a function's files, with no cluster.

use std::{collections::HashSet, path::Path};

use func_model::{Error, GlobalConfig, Problem, Project};

use crate::Result;

/// The errors and warnings of the function in `root`, under an `environment` or none.
pub fn validate(root: &Path, environment: Option<&str>, settings: &GlobalConfig) -> Result<Vec<Problem>> {
    let checked = Project::load(root, environment).and_then(|project| {
        let mut function = project.function().clone();
        function.build.builder = function.build.builder.or(settings.builder);
        project.check(&function).and_then(|warnings| project.amendments().map(|_| warnings))
    });
    match checked {
        Err(Error::Invalid(problems)) => Ok(problems),
        outcome => Ok(outcome?),
    }
}

/// Those of func.yaml alone and then under each environment, each told once.
pub fn validate_all_environments(root: &Path, settings: &GlobalConfig) -> Result<Vec<Problem>> {
    let mut found = validate(root, None, settings)?;
    for environment in func_model::environments(root)? {
        found.extend(validate(root, Some(&environment), settings)?);
    }
    let mut seen = HashSet::new();
    found.retain(|problem| seen.insert(problem.to_string()));
    Ok(found)
}
