//! The dockerfile builder with the real Buildah, and the scaffolding for pack and s2i with the real toolchains.

use std::os::unix::fs::symlink;

use func_build::containers::{SCAFFOLD_FOLDER, scaffold};
use func_model::{Builder, Project};
use func_tests::{FullTest, Testbed};

#[test]
fn a_dockerfile_becomes_a_pod() {
    let t = FullTest::new();
    let (registry, home) = (&Testbed::get().registry, t.home.display());
    t.write_function("build:\n  builder: dockerfile\n  buildEnvs: [{name: WORD, value: built}]\n");
    t.write("index.html", "first");
    t.write(
        "Dockerfile",
        format!(
            "FROM {registry}/library/busybox
            ARG WORD
            RUN mkdir -p /www/health && cd /www/health && echo $WORD | tee liveness >readiness
            COPY index.html /www/
            USER 1000
            CMD [\"httpd\", \"-f\", \"-p\", \"8080\", \"-h\", \"/www\"]"
        ),
    );
    // Buildah is the only engine in reach, and keeps all that it has in the test's home.
    t.write(t.home.join("storage.conf"), format!("[storage]\ndriver='vfs'\ngraphroot='{home}/g'\nrunroot='{home}/r'"));
    t.write(t.home.join("registries.conf"), format!("[[registry]]\nlocation='{registry}'\ninsecure=true"));
    t.write(t.home.join(".docker/config.json"), "{}");
    std::fs::create_dir(t.home.join("bin")).unwrap();
    symlink("/usr/bin/buildah", t.home.join("bin/buildah")).unwrap();
    let func = |args| {
        let func = t.func(args).env("PATH", t.home.join("bin")).env("BUILDAH_ISOLATION", "chroot");
        let func = func.env("CONTAINERS_STORAGE_CONF", t.home.join("storage.conf"));
        func.env("CONTAINERS_REGISTRIES_CONF", t.home.join("registries.conf"))
    };

    func("deploy").ok();
    func_tests::await_answer(&t.url(), "first");
    assert_eq!(func("build -o json").ok().json()["changed"], false);
    t.write("index.html", "second");
    let image = t.unpack(func("build --push -o json").ok().json()["image"].as_str().unwrap());
    assert_eq!([image.read("www/index.html"), image.read("www/health/liveness")], ["second", "built\n"]);
    assert!(!image.config.to_string().contains("WORD=built"), "{}", image.config);
}

fn scaffolded(language: &str, builder: Builder) -> FullTest {
    let t = FullTest::new();
    t.create(language, "cloudevents");
    scaffold(&t.dir, Project::load(&t.dir, None).unwrap().function(), builder).unwrap();
    t
}

#[test]
fn go_builds_its_scaffolding_as_the_buildpack_would() {
    let t = scaffolded("go", Builder::Pack);
    t.command("go").args("mod vendor").dir(SCAFFOLD_FOLDER).ok();
    t.command("go").args("list -mod=vendor -deps .").dir(SCAFFOLD_FOLDER).ok().says("\nfunction\n");
}

#[test]
fn pip_installs_its_scaffolding_as_s2i_would() {
    let t = scaffolded("python", Builder::S2i);
    t.command("python3").args("-m pip install --quiet --no-compile --target ../lib ./.func/build").ok();
    let import = "import service.main as main; print(main.serve.__module__, main.function.new)";
    let imported = t.command("python3").args(["-c", import]).dir(&t.home).env("PYTHONPATH", "../lib").ok();
    imported.says("func_python.cloudevent <function new");
}
