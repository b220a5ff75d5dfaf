//! Code that a function shares with its neighbours.

use func_tests::ApiTest;

use super::{ONE_PLATFORM, add_settings, function, push, pushed};

#[test]
fn included_files_and_folders_are_shipped_and_count_in_staleness() {
    let t = function("python");
    add_settings(&t, "build: {include: [../shared, ../limits.json]}");
    t.write("../shared/.env", "");
    t.write("../unrelated", "");
    t.func("build").fails().says("`../limits.json` in `build.include` does not exist");
    std::os::unix::fs::symlink("../shared", t.dir.join("shared")).unwrap();
    for text in ["1", "2"] {
        t.write("../shared/rates.py", text);
        t.write("../limits.json", text);
        let image = t.unpack(push(&t, "").ok().says("../shared/.env").stdout.trim());
        assert_eq!([image.read("func/shared/rates.py"), image.read("func/limits.json")], [text; 2]);
        assert!(!image.has("func/shared/.env") && !image.has("func/unrelated"));
    }
    t.edit("func.yaml", "../limits.json", "..");
    t.func("build").fails().says("overlaps");
}

/// The function greets with the words of the module beside it.
fn using_a_shared_module() -> ApiTest {
    let t = function("go");
    t.write("../shared/go.mod", "module example.test/shared\n\ngo 1.25\n");
    t.edit("function.go", "import (", "import (\n\t\"example.test/shared\"");
    t.edit("function.go", "\"Hello from Go\"", "shared.Greeting");
    t
}

fn assert_the_binary_follows_the_shared_module(t: &ApiTest) {
    for greeting in ["first-shared-greeting", "second-shared-greeting"] {
        t.write("../shared/shared.go", format!("package shared\n\nconst Greeting = {greeting:?}\n"));
        assert!(t.unpack(&pushed(push(t, ONE_PLATFORM))).read("func/.func/f").contains(greeting));
    }
}

#[test]
fn go_follows_a_replace() {
    let t = using_a_shared_module();
    let go_mod = t.read("go.mod") + "require example.test/shared v0.0.0\nreplace example.test/shared => ../shared\n";
    t.write("go.mod", &go_mod);
    assert_the_binary_follows_the_shared_module(&t);
    assert_eq!(t.read("go.mod"), go_mod);
}

#[test]
fn go_follows_a_workspace() {
    let t = using_a_shared_module();
    t.write("../go.work", "go 1.25.0\n\nuse ./hello\nuse ./shared\n");
    assert_the_binary_follows_the_shared_module(&t);
}

/// No proxy has these modules. One lies within the other, and embeds a file.
#[test]
fn go_compiles_what_is_vendored_unless_go_mod_has_moved_on() {
    let t = using_a_shared_module();
    let go_mod = t.read("go.mod") + "require example.test/shared v1.0.0\nrequire example.test/shared/words v1.0.0\n";
    t.write("go.mod", &go_mod);
    let listed = |module| format!("# {module} v1.0.0\n## explicit; go 1.25\n{module}\n");
    t.write("vendor/modules.txt", listed("example.test/shared") + &listed("example.test/shared/words"));
    let shared = "package shared; import \"example.test/shared/words\"; var Greeting = words.Text";
    t.write("vendor/example.test/shared/shared.go", shared);
    let words = "package words\nimport _ \"embed\"\n//go:embed text\nvar Text string";
    t.write("vendor/example.test/shared/words/words.go", words);
    for greeting in ["first-vendored-greeting", "second-vendored-greeting"] {
        t.write("vendor/example.test/shared/words/text", greeting);
        assert!(t.unpack(&pushed(push(&t, ONE_PLATFORM))).read("func/.func/f").contains(greeting));
    }
    t.write("go.mod", go_mod.replace("words v1.0.0", "words v1.1.0"));
    push(&t, ONE_PLATFORM).fails().says("v1.1.0");
}
