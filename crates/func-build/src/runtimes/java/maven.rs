//! Runs Maven, and says what it reads.

use std::path::Path;

use func_model::Digest;

use super::Framework;
use crate::{
    Error, Result, blocking,
    hash::digest_of,
    job::Job,
    source::{Rules, Tree},
};

/// Hashes of the function's folder, the POMs above it and all of `build.include`.
pub(super) async fn inputs(job: &Job<'_>) -> Result<Vec<Digest>> {
    if !job.root.join("pom.xml").exists() {
        return Err(Error::project(
            format!("{} has no pom.xml, and the host builder builds Java with Maven", job.root.display()),
            "for Gradle, use `--builder pack` or `--builder dockerfile`",
        ));
    }
    let paths: Vec<_> = [job.root.clone()].into_iter().chain(job.included()).collect();
    let parents: Vec<_> = job.root.ancestors().skip(1).map(|dir| dir.join("pom.xml")).collect();
    let cache = job.cache.clone();
    blocking(move || {
        let mut digests = Vec::new();
        for path in paths.iter().chain(parents.iter().filter(|pom| pom.is_file())) {
            digests.push(match path.is_dir() {
                true => Tree::scan(path, &rules(path)?, Some(&cache))?.fingerprint(),
                false => digest_of(&fs_err::read(path)?),
            });
        }
        Ok(digests)
    })
    .await
}

pub(super) const INSTALL: &str = "https://maven.apache.org";

/// Maven compiles what `.funcignore` lists, and packs a keystore in `src` like any resource.
fn rules(dir: &Path) -> Result<Rules> {
    Rules::overruling(dir, &OUTPUTS, &["!/pom.xml", "!/.mvn", "!/src", "!/src/**"])
}

/// What Maven, its wrapper and its usual plugins write.
pub(super) const OUTPUTS: [&str; 4] =
    ["/target/", "/.mvn/wrapper/*.jar", "/.mvn/wrapper/*.class", "/.flattened-pom.xml"];

pub(super) async fn package(job: &Job<'_>, framework: Framework) -> Result<()> {
    let wrapper = job.root.join("mvnw");
    let maven = match cfg!(unix) && wrapper.is_file() {
        // A checkout often loses the wrapper's executable bit.
        true => job.tool("sh".as_ref()).arg(wrapper),
        false => job.tool(&job.require("mvn", INSTALL)?),
    };
    job.step("Compiling with Maven");
    let maven = maven.args(["--batch-mode", "--no-transfer-progress", "-Dmaven.test.skip=true"]);
    let maven = maven.args(job.is_offline().then_some("--offline"));
    let maven = maven.args((job.options.refresh && !job.is_offline()).then_some("--update-snapshots"));
    let maven = maven.arg("-Dproject.build.outputTimestamp=1980-02-01T00:00:00Z").args(match framework {
        Framework::Quarkus => &["-Dquarkus.package.jar.type=fast-jar", "-Dquarkus.native.enabled=false"][..],
        Framework::SpringBoot => &[],
    });
    // Without `clean`, a class or resource that was deleted would stay in the image.
    maven.args(["clean", "package"]).run("mvn package").await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_counts_even_if_the_source_is_kept_out_of_the_image() {
        let dir = tempfile::tempdir().unwrap();
        let after_writing = |path: &str, text: &str| {
            let path = dir.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
            Tree::scan(dir.path(), &rules(dir.path()).unwrap(), None).unwrap().fingerprint()
        };
        after_writing(".funcignore", "src/\n*.java\npom.xml\n.mvn\n");
        for path in ["src/main/java/A.java", "pom.xml", ".mvn/maven.config"] {
            assert_ne!(after_writing(path, "old"), after_writing(path, "new"), "{path}");
        }
        assert_eq!(after_writing("target/a.jar", "old"), after_writing("target/a.jar", "new"));
    }
}
