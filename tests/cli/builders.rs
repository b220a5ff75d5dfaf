//! What `pack`, `s2i` and the container engines are handed. Scripts that record it stand in for the programs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use func_tests::{Cmd, TestContext};

/// Logs its command line, keeps a copy of the source that it is given, and saves an image of one file.
const STAND_IN: &str = r#"#!/bin/sh
PATH=/usr/bin:/bin
echo "${0##*/} $*" >>"$HOME/calls"
case $1 in
  version) [ ! -e "$HOME/stopped-${0##*/}" ] || { echo "no daemon" >&2; exit 1; } ;;
  context) echo "unix://$HOME/docker.sock" ;;
  image) echo '{"Env":["LANG=builder"]}' ;;
  info) echo "$HOME/podman.sock" ;;
  build)
    env >"$HOME/environment"
    for argument; do
      case $argument in
        */context) rm -rf "$HOME/context"; cp -a "$argument" "$HOME/context" ;;
        */variables) cp "$argument" "$HOME/variables" ;;
      esac
    done ;;
  save)
    cd "$(mktemp -d -p "$HOME")"
    echo built >file && tar -cf layer.tar file
    settings='{"User":"1001","Env":["TOKEN=hunter2","LEVEL=plain","LANG=mine","https_proxy=http://me:hunter2@proxy.invalid","OTHER=kept"]}'
    cat >config.json <<END
{"os":"linux","architecture":"amd64","config":$settings,"container_config":$settings,
 "history":[{"created_by":"RUN |2 LEVEL=plain TOKEN=hunter2 make"}],"rootfs":{"diff_ids":["sha256:$(sha256sum <layer.tar | cut -c-64)"]}}
END
    echo '[{"Config":"config.json","Layers":["layer.tar"]}]' >manifest.json
    tar -cf "$3" layer.tar config.json manifest.json ;;
esac
"#;

const SETTINGS: &str = "build:
  buildEnvs:
    - {name: TOKEN, value: '{{ env:MY_TOKEN }}'}
  volumes:
    - {hostPath: bindings, path: /platform/bindings}
";

fn with_programs(language: &str, programs: &[&str]) -> TestContext {
    let t = TestContext::new();
    t.create(language, "http");
    for program in programs {
        let path = t.home.join("bin").join(program);
        t.write(&path, STAND_IN);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    t
}

/// With no other program within reach.
fn build(t: &TestContext, more: &str) -> Cmd {
    let build = t.func(format!("build -o json {more}")).env("PATH", t.home.join("bin"));
    build.env("MY_TOKEN", "hunter2").env_remove("FUNC_BASE_MIRROR")
}

/// The command lines since this was last called.
fn calls(t: &TestContext) -> String {
    let calls = fs::read_to_string(t.home.join("calls")).unwrap_or_default();
    t.write(t.home.join("calls"), "");
    let steady = regex::Regex::new(r"/\w\S*/scratch/\w+|:[0-9a-f]{12}\b").unwrap();
    t.masked(steady.replace_all(&calls, "[..]")).replace(" --", "\n    --")
}

fn at_home(t: &TestContext, path: &str) -> String {
    t.read(t.home.join(path))
}

#[test]
fn pack_gets_a_python_function_inside_its_scaffolding() {
    let t = with_programs("python", &["pack", "docker"]);
    t.write("func.yaml", t.read("func.yaml") + SETTINGS + "  buildpacks: [example/one]\n");
    t.write(".env", "SECRET=1");
    build(&t, "--builder pack --platform linux/amd64").ok();
    insta::assert_snapshot!(calls(&t), @"
    docker version
    docker context inspect
        --format={{.Endpoints.docker.Host}}
    pack build func.invalid/build/hello[..]
        --builder ghcr.io/knative/builder-jammy-base:v2
        --path [..]/context
        --network=host
        --pull-policy=if-not-present
        --trust-builder
        --platform=linux/amd64
        --buildpack=example/one
        --volume=[TMP]/hello/bindings:/platform/bindings
        --env=BPE_DEFAULT_LISTEN_ADDRESS
        --env=BP_PROCFILE_DEFAULT_PROCESS
        --env=TOKEN
    docker save
        --output [..]/image.tar func.invalid/build/hello[..]
    ");
    let environment = at_home(&t, "environment");
    assert!(environment.contains("\nTOKEN=hunter2") && environment.contains("/home/docker.sock"), "{environment}");
    assert!(at_home(&t, "context/service/main.py").contains("from func_python.http import serve"));
    assert!(at_home(&t, "context/pyproject.toml").contains(r#""function @ ./f""#));
    assert_eq!(at_home(&t, "context/f/function/func.py"), t.read("function/func.py"));
    assert!(!t.home.join("context/f/.env").exists() && !t.dir.join(".func/build").exists());

    assert_eq!(build(&t, "").ok().json()["changed"], false);
    assert_eq!(calls(&t), "");
    t.edit("function/func.py", "Hello", "Goodbye");
    build(&t, "").ok();
    assert!(at_home(&t, "context/f/function/func.py").contains("Goodbye"));
}

#[test]
fn s2i_gets_a_go_function_with_scripts_and_podman_when_docker_is_stopped() {
    let t = with_programs("go", &["s2i", "docker", "podman"]);
    t.write("func.yaml", t.read("func.yaml") + SETTINGS);
    t.write(t.home.join("stopped-docker"), "");
    build(&t, "--builder s2i").fails().says("podman.socket");
    calls(&t);
    t.write(t.home.join("podman.sock"), "");
    build(&t, "--builder s2i --platform linux/amd64").ok();
    insta::assert_snapshot!(calls(&t), @"
    docker version
    podman version
    podman pull
        --platform=linux/amd64 registry.access.redhat.com/ubi8/go-toolset
    podman info
        --format={{.Host.RemoteSocket.Path}}
    s2i build [..]/context registry.access.redhat.com/ubi8/go-toolset func.invalid/build/hello[..]
        --copy
        --keep-symlinks
        --exclude=
        --pull-policy=never
        --environment-file [..]/variables
        --network=host
        --volume=[TMP]/hello/bindings:/platform/bindings:ro,Z
        --scripts-url=file://[..]/context/.func/build/bin
    podman save
        --output [..]/image.tar func.invalid/build/hello[..]
    podman image inspect
        --format={{json .Config}} registry.access.redhat.com/ubi8/go-toolset
    ");
    assert_eq!(at_home(&t, "variables"), "LISTEN_ADDRESS=[::]:8080\nTOKEN=hunter2\n");
    assert!(at_home(&t, "context/.func/build/bin/assemble").contains("go build"));
    assert!(at_home(&t, "context/.func/build/go.mod").contains("replace function => ../.."));
}

#[test]
fn docker_gets_a_dockerfile_and_the_names_of_its_arguments() {
    let t = with_programs("node", &["docker"]);
    t.write("func.yaml", t.read("func.yaml") + SETTINGS);
    build(&t, "--builder dockerfile").fails().says("has no Dockerfile");
    calls(&t);
    t.write("Dockerfile", "FROM scratch\n");
    build(&t, "--builder dockerfile --refresh").ok();
    insta::assert_snapshot!(calls(&t), @"
    docker version
    docker build
        --tag func.invalid/build/hello[..]
        --file [TMP]/hello/Dockerfile
        --pull
        --build-arg=TOKEN [..]/context
    docker save
        --output [..]/image.tar func.invalid/build/hello[..]
    ");
    build(&t, "--platform linux/arm64").fails().says("made an image for amd64");
}

#[test]
fn a_dockerfile_that_is_kept_out_of_the_image_still_counts() {
    let t = with_programs("node", &["docker"]);
    t.write(".funcignore", "Dockerfile\n");
    for base in ["old", "new"] {
        t.write("Dockerfile", format!("FROM {base}\n"));
        build(&t, "--builder dockerfile").ok();
        assert!(calls(&t).contains("docker build"), "{base}");
    }
}

#[test]
fn build_variables_and_proxies_reach_s2i_and_not_its_image() {
    let t = with_programs("node", &["s2i", "docker"]);
    let variables =
        "[{name: LEVEL, value: plain}, {name: LANG, value: mine}, {name: TOKEN, value: '{{ env:MY_TOKEN }}'}]";
    t.write("func.yaml", t.read("func.yaml") + &format!("build:\n  buildEnvs: {variables}\n"));
    build(&t, "--builder s2i --output image.tar").env("https_proxy", "http://me:hunter2@proxy.invalid").ok();
    assert!(at_home(&t, "variables").contains("LEVEL=plain\n") && at_home(&t, "variables").contains("https_proxy="));
    let archive = fs::read(t.dir.join("image.tar")).unwrap();
    let archive = String::from_utf8_lossy(&archive);
    assert!(archive.contains(r#""Env":["OTHER=kept","LANG=builder"]"#), "{archive}");
    assert!(archive.contains("LEVEL=*** TOKEN=*** make") && !archive.contains("hunter2"), "{archive}");
}

#[test]
fn only_known_builders_are_trusted() {
    let t = with_programs("node", &["pack", "docker"]);
    t.write("func.yaml", t.read("func.yaml") + "build:\n  builderImages: {pack: example.com/mine}\n");
    build(&t, "--builder pack").ok();
    let calls = calls(&t);
    assert!(calls.contains("--builder example.com/mine") && !calls.contains("--trust-builder"), "{calls}");
    assert!(calls.contains("--lifecycle-image="), "{calls}");
}

#[test]
fn a_function_for_parliament_gets_no_scaffolding() {
    let t = with_programs("python", &["s2i", "docker"]);
    t.write("Procfile", "web: python -m parliament .\n");
    build(&t, "--builder s2i").ok();
    assert!(calls(&t).contains("ubi8/python-39"));
    assert!(at_home(&t, "context/constraints.txt").contains("cloudevents<2"));
    assert!(!t.home.join("context/.func/build/service").exists() && !t.dir.join("constraints.txt").exists());
}

#[test]
fn what_is_missing_is_named_and_the_host_builder_is_offered() {
    for (builder, programs, missing) in [
        ("pack", &["docker"][..], "the program pack"),
        ("s2i", &["s2i", "buildah"], "Docker or Podman"),
        ("dockerfile", &[], "Docker, Podman or Buildah"),
        ("dockerfile", &["docker"], "docker says: no daemon"),
    ] {
        let t = with_programs("node", programs);
        t.write(t.home.join("stopped-docker"), "");
        let refused = build(&t, &format!("--builder {builder}")).fails().says(missing).says("--builder host");
        assert_eq!(refused.error_code(), "builder_unavailable");
    }
    let t = with_programs("rust", &["s2i", "pack", "docker"]);
    build(&t, "--builder s2i").fails().says("no default image for `rust`");
    build(&t, "--builder pack --platform linux/amd64,linux/arm64").fails().says("one platform at a time");
    assert_eq!(calls(&t), "");
}
