//! func as users get it. `FUNC_TEST_PACKAGES` is the root of a `cargo install` and the output of `cargo xtask dist`.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::{env, fs};

use func_tests::FullTest;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn packages() -> PathBuf {
    env::var_os("FUNC_TEST_PACKAGES").expect("FUNC_TEST_PACKAGES is set").into()
}

fn takes_a_function_from_create_to_invoke(t: &FullTest, program: &Path) {
    let func = |args: &str| t.command(program).args(args).ok();
    func("create --language python");
    t.edit("function/func.py", "Hello from Python", "Hello from a package");
    func("build");
    func("deploy");
    func("invoke").says("Hello from a package");
}

#[test]
#[ignore = "needs FUNC_TEST_PACKAGES"]
fn func_from_cargo_install_works_and_is_under_25_mb() {
    let t = FullTest::new();
    let func = t.home.join("func");
    let size = fs::copy(packages().join("bin/func"), &func).unwrap();
    takes_a_function_from_create_to_invoke(&t, &func);
    assert!(size < 25_000_000, "func has {size} bytes");
}

#[test]
#[ignore = "needs FUNC_TEST_PACKAGES"]
fn func_from_the_archive_works() {
    let (t, name) = (FullTest::new(), format!("func-{VERSION}-linux-{ARCH}"));
    t.command("sha256sum").args("--check --strict SHA256SUMS").dir(packages()).ok().says(&name);
    let archive = packages().join(format!("{name}.tar.gz"));
    t.command("tar").args(["-xzf", archive.to_str().unwrap()]).dir(&t.home).ok();
    let folder = t.home.join(name);
    takes_a_function_from_create_to_invoke(&t, &folder.join("func"));
    assert!(folder.join("man/func.1").is_file() && folder.join("LICENSE").is_file());

    // It makes an image only of a static program.
    let image = t.unpack_from(&format!("oci-archive:{}/func-util-{VERSION}-{ARCH}.oci.tar", packages().display()), &[]);
    let util = image.root.join("usr/local/bin/func-util");
    assert!(fs::read(&util).unwrap() == fs::read(folder.join("func-util")).unwrap());
    t.command(util).args("--version").ok().says(VERSION);
}
