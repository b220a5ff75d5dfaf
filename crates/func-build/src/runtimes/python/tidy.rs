//! Makes installed packages the same whoever installed them.

use std::{io, path::Path};

use crate::{Event, Result, files::unless_missing, job::Job};

/// Removes what names this machine or its installer, and says whether the packages would be the same on any processor.
pub(super) fn tidy(job: &Job<'_>, packages: &Path) -> Result<bool> {
    remove_own_code(packages)?;
    remove(&packages.join(".lock"))?;
    for script in unless_missing(fs_err::read_dir(packages.join("bin")))?.into_iter().flatten() {
        let path = script?.path();
        if path.is_file() && fs_err::read(&path)?.starts_with(b"#!") {
            remove(&path)?;
        }
    }
    let mut is_portable = true;
    for entry in fs_err::read_dir(packages)? {
        let info = entry?.path();
        let name = info.file_name().unwrap_or_default().to_string_lossy();
        let Some(package) = name.strip_suffix(".dist-info") else { continue };
        for name in ["INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json", "uv_build.json"] {
            remove(&info.join(name))?;
        }
        let text = |name| fs_err::read(info.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let (record, wheel, metadata) = (text("RECORD")?, text("WHEEL")?, text("METADATA")?);
        let is_kept =
            |line: &&str| line.rsplitn(3, ',').last().is_some_and(|it| packages.join(it.trim_matches('"')).exists());
        let mut kept: Vec<_> = record.lines().filter(is_kept).collect();
        kept.sort_unstable();
        fs_err::write(
            info.join("RECORD"),
            if package.starts_with("function-") { String::new() } else { kept.join("\n") },
        )?;

        let mut tags = wheel.lines().filter_map(|line| line.strip_prefix("Tag: ")).map(str::trim);
        let asks_machine = |line: &str| line.starts_with("Requires-Dist:") && line.contains("platform_machine");
        is_portable &= tags.clone().all(|tag| tag.ends_with("-any")) && !metadata.lines().any(asks_machine);
        if tags.any(|tag| tag.contains("-linux_")) {
            let warning = format!("{package} was compiled on this machine, and needs its libraries in the base image");
            job.events.emit(Event::Warning(warning));
        }
    }
    Ok(is_portable)
}

/// The function may have been installed to learn its dependencies. That copy would hide its source.
pub(super) fn remove_own_code(packages: &Path) -> io::Result<()> {
    ["function", "function.py"].iter().try_for_each(|name| remove(&packages.join(name)))
}

fn remove(path: &Path) -> io::Result<()> {
    unless_missing(if path.is_dir() { fs_err::remove_dir_all(path) } else { fs_err::remove_file(path) }).map(drop)
}
