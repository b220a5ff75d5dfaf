//! Turns what npm has installed into the files of a layer.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{native, project::Project};
use crate::{
    Result,
    files::unless_missing,
    layer::HOME,
    source::{Entry, Kind, Rules, Tree},
};

/// Moves what npm has installed in `mirror` to where it is in the image, below the new folder `image`.
pub(super) fn arrange(project: &Project, mirror: &Path, image: &Path) -> Result<Tree> {
    let in_image = |path: &Path| path.strip_prefix("/").unwrap_or(path).to_owned();
    let mut origins = BTreeMap::new();
    fs_err::create_dir_all(image.join(in_image(HOME.as_ref())))?;
    for package in [&project.root, &project.own].into_iter().chain(&project.shipped) {
        let from = mirror.join(project.below_top(&package.dir)).join("node_modules");
        let to = image.join(in_image(&project.place_in_image(&package.dir))).join("node_modules");
        if from.exists() {
            unless_missing(fs_err::remove_file(from.join(".package-lock.json")))?;
            fs_err::create_dir_all(to.parent().unwrap_or(image))?;
            fs_err::rename(&from, &to)?;
            origins.insert(to, project.top.join(from.strip_prefix(mirror).unwrap_or(&from)));
        }
    }
    let mut tree = Tree::scan(image, &Rules::Everything, None)?;
    tree.entries.retain(|entry| !native::is_build_litter(&entry.path));
    // npm's links are relative, and the function has moved away from the packages beside it.
    for Entry { path, kind, .. } in &mut tree.entries {
        let (Kind::Link(target), path) = (kind, image.join(path)) else { continue };
        let origin = origins.iter().find_map(|(to, from)| Some(from.join(path.parent()?.strip_prefix(to).ok()?)));
        *target = project.place_in_image(&normalized(&origin.unwrap_or_default().join(&*target)));
    }
    if project.own.dir != project.root.dir {
        // Node looks here next after the function's own folder.
        let hoisted = project.place_in_image(&project.root.dir).join("node_modules");
        tree.entries.push(Entry { path: "node_modules".into(), mode: 0o777, kind: Kind::Link(hoisted) });
    }
    Ok(tree)
}

/// Without `..`, and without asking the file system.
fn normalized(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in path {
        if part == ".." {
            clean.pop();
        } else {
            clean.push(part);
        }
    }
    clean
}
