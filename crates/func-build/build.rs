//! Lists the files of `templates/<language>/` for `src/templates/built_in.rs` to embed.

use std::{
    env, fs,
    io::{self, Write},
    path::Path,
};

fn main() -> io::Result<()> {
    writeln!(io::stdout(), "cargo::rerun-if-changed=templates")?;
    let mut files = Vec::new();
    list(Path::new("templates"), "", &mut files)?;
    files.sort();
    let entry = |path: &String| {
        format!(r#"({path:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/", {path:?}))),"#)
    };
    let entries: String = files.iter().filter(|path| path.contains('/')).map(entry).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("templates.rs"), format!("&[{entries}]"))
}

fn list(dir: &Path, prefix: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            list(&entry.path(), &format!("{path}/"), files)?;
        } else {
            files.push(path);
        }
    }
    Ok(())
}
