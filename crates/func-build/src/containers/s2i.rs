//! Mends the settings of an image from s2i, which commits the container that it has built in.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};

/// Takes the build's `variables` out. One that is among `defaults`, or that the `builder` image sets, gets that value.
pub(super) fn reset_variables(
    settings: &mut Value,
    builder: &Value,
    variables: &BTreeMap<String, String>,
    defaults: &BTreeMap<String, String>,
) {
    let pairs =
        |settings: &Value| -> Vec<String> { serde_json::from_value(settings["Env"].clone()).unwrap_or_default() };
    let name = |pair: &str| pair.split('=').next().unwrap_or_default().to_owned();
    let mut env = pairs(settings);
    env.retain(|pair| !variables.contains_key(&name(pair)));
    let inherited = pairs(builder).into_iter().filter(|pair| !defaults.contains_key(&name(pair)));
    let lasting = inherited.chain(defaults.iter().map(|(name, value)| format!("{name}={value}")));
    env.extend(lasting.filter(|pair| variables.contains_key(&name(pair))));
    settings["Env"] = json!(env);
}

/// Older Podman ignores the command that s2i commits with, so the image would try to build itself again.
/// See <https://github.com/containers/podman/issues/13770>.
pub(super) fn reset_command(settings: &mut Value, builder: &Value, source: &Path) {
    let last = settings["Cmd"].as_array().and_then(|words| words.last()?.as_str());
    if !last.is_some_and(|script| script.starts_with("tar -C ") && script.contains("/assemble")) {
        return;
    }
    let label = |name: &str| builder["Labels"][format!("io.openshift.s2i.{name}")].as_str();
    let in_image = label("scripts-url").map_or(Some("/usr/libexec/s2i"), |url| url.strip_prefix("image://"));
    settings["Cmd"] = json!([match in_image.filter(|_| !source.join(".s2i/bin/run").exists()) {
        Some(scripts) => format!("{scripts}/run"),
        None => format!("{}/scripts/run", label("destination").unwrap_or("/tmp")),
    }]);
    settings["Entrypoint"] = builder["Entrypoint"].clone();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_that_would_assemble_again_runs_instead() {
        let source = tempfile::tempdir().unwrap();
        let builder = json!({"Entrypoint": ["enter"], "Labels": {"io.openshift.s2i.scripts-url": "image:///s2i"}});
        let after = |command: &[&str]| {
            let mut settings = json!({"Cmd": command});
            reset_command(&mut settings, &builder, source.path());
            settings
        };
        let assemble = ["/bin/sh", "-c", "tar -C /tmp -xf - && /tmp/scripts/assemble"];
        assert_eq!(after(&["/mine/run"]), json!({"Cmd": ["/mine/run"]}));
        assert_eq!(after(&assemble), json!({"Cmd": ["/s2i/run"], "Entrypoint": ["enter"]}));
        std::fs::create_dir_all(source.path().join(".s2i/bin")).unwrap();
        std::fs::write(source.path().join(".s2i/bin/run"), "").unwrap();
        assert_eq!(after(&assemble)["Cmd"], json!(["/tmp/scripts/run"]));
    }
}
