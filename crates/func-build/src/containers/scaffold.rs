//! The program around a Go or Python function, for builders that build whatever project they are given.
//!
//! The layout is Go func's, which Tekton Tasks on clusters rely on.

use std::{io, path::Path};

use func_model::{Builder as Kind, Function, InvokeFormat};

use crate::{
    Error, Result,
    files::{link, unless_missing},
    runtimes::{go, python::FUNC_PYTHON},
};

/// Where [`scaffold`] writes, from the function's folder. s2i's scripts are in its `bin`.
pub const SCAFFOLD_FOLDER: &str = ".func/build";

/// Prepares the function in `root` for `pack` or `s2i`. Only Go and Python need anything, and no toolchain is run.
///
/// A Python function written for parliament also gets a line in its `constraints.txt`, so `root` should be a copy.
pub fn scaffold(root: &Path, function: &Function, kind: Kind) -> Result<()> {
    let dir = root.join(SCAFFOLD_FOLDER);
    if !matches!(function.runtime.as_str(), "go" | "python") {
        return Ok(());
    }
    unless_missing(fs_err::remove_dir_all(&dir))?;
    fs_err::create_dir_all(&dir)?;
    let assemble = if function.runtime == "go" {
        go::write_standalone(root, function, &dir)?;
        include_str!("scaffold/assemble-go")
    } else if is_parliament(root, function) {
        // parliament asks for any version of this, and cannot import the second.
        let constraints = unless_missing(fs_err::read_to_string(root.join("constraints.txt")))?.unwrap_or_default();
        fs_err::write(root.join("constraints.txt"), constraints + "\ncloudevents<2\n")?;
        "#!/bin/sh\nexec /usr/libexec/s2i/assemble\n"
    } else {
        python(root, function, kind, &dir)?;
        include_str!("scaffold/assemble-python")
    };
    if kind == Kind::S2i {
        write(&dir.join("bin/assemble"), assemble)?;
    }
    Ok(())
}

fn python(root: &Path, function: &Function, kind: Kind, dir: &Path) -> Result<()> {
    if !root.join("pyproject.toml").exists() {
        return Err(Error::project(
            format!("the {kind} builder installs a Python function as a package, and this one has no pyproject.toml"),
            "add one, as `func create -l python` does, or use `--builder host`",
        ));
    }
    // The buildpack installs with Poetry, and s2i with pip. Each has its own way to name a folder.
    let (place, poetry) = match kind {
        Kind::Pack => ("./f", include_str!("scaffold/poetry.toml")),
        _ => ("{root:uri}/f", ""),
    };
    let project = include_str!("scaffold/pyproject.toml.tmpl").replace("PLACE", place).replace("VERSION", FUNC_PYTHON);
    write(&dir.join("pyproject.toml"), &(project + poetry))?;
    let server = function.invoke.unwrap_or(InvokeFormat::Http).as_str();
    write(&dir.join("service/main.py"), &include_str!("scaffold/main.py.tmpl").replace("SERVER", server))?;
    write(&dir.join("service/__init__.py"), "")?;
    write(&dir.join("Procfile"), "web: python -m service.main\n")?;
    Ok(link("../..".as_ref(), &dir.join("f"))?)
}

/// Buildpacks look for a project only at the top: puts Python's scaffolding there, with the function as its `f`.
pub(super) fn lift_python_scaffolding(root: &Path) -> io::Result<()> {
    if !root.join(SCAFFOLD_FOLDER).join("service").exists() {
        return Ok(());
    }
    let function = root.with_extension("function");
    fs_err::rename(root, &function)?;
    fs_err::rename(function.join(SCAFFOLD_FOLDER), root)?;
    fs_err::remove_file(root.join("f"))?;
    fs_err::rename(function, root.join("f"))
}

/// Whether the function is written for parliament, the server before func-python, which brings its own `main`.
pub(super) fn is_parliament(root: &Path, function: &Function) -> bool {
    let starts_it = |line: &str| {
        let line = line.trim_start();
        line.starts_with("import parliament") || line.starts_with("from parliament") || line.contains("-m parliament")
    };
    let files = root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut candidates =
        files.filter(|path| path.ends_with("Procfile") || path.extension().is_some_and(|it| it == "py"));
    function.runtime == "python"
        && candidates.any(|path| std::fs::read_to_string(path).is_ok_and(|text| text.lines().any(starts_it)))
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    fs_err::write(path, text)?;
    #[cfg(unix)]
    if text.starts_with("#!") {
        fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    Ok(())
}
