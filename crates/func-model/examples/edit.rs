//! Migrates and edits a func.yaml with func-model alone: `cargo run --example edit`.

use std::{error::Error, fs};

use func_model::{Env, Project};

const OLD: &str = "\
name: greeter
runtime: node
trigger: events
created: 2021-03-01T09:00:00Z
# Shown to every caller.
envVars:
  GREETING: hello
";

#[expect(clippy::print_stdout, reason = "an example shows its result")]
fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("func.yaml"), OLD)?;

    // Loading migrates in memory and writes nothing.
    let mut project = Project::load(folder.path(), None)?;
    assert_eq!(project.function().run.envs, [Env::new("GREETING", "hello")]);

    for dropped in project.migrate()?.dropped {
        println!("warning: {dropped}");
    }
    // Only the lines of what the closure changes are written.
    project.edit(|function| {
        function.run.envs.push(Env::new("TOKEN", "{{ secret:greeter:token }}"));
        function.deploy.options.scale.min = Some(2);
    })?;

    print!("{}", fs::read_to_string(project.file())?);
    Ok(())
}
