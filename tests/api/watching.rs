//! `func run --watch` of Python and Go, whose packages this tier has.

use func_tests::{ApiTest, LocalRun, await_answer, http_get};

#[test]
fn python_outlasts_a_crash_and_a_faulty_func_yaml() {
    let t = ApiTest::new();
    t.create("python", "http");
    t.write("../shared/__init__.py", "WORD = 'first'\n");
    t.write("func.yaml", t.read("func.yaml") + "build:\n  include: [../shared]\n");
    let mut run = LocalRun::start(t.func("run --watch"));
    t.func("invoke").ok().says("Hello from Python");

    t.edit("function/func.py", "\"Hello from Python\"", "shared.WORD");
    t.edit("function/func.py", "import json", "import json, shared,");
    run.func.wait_for("SyntaxError");
    t.edit("function/func.py", "shared,", "shared");
    await_answer(&run.url, "first");
    t.write("../shared/__init__.py", "WORD = 'again'\n");
    await_answer(&run.url, "again");

    t.edit("func.yaml", "name: hello", "name: Not_Valid");
    run.func.wait_for("Not_Valid");
    await_answer(&run.url, "again");
    let ended = run.func.interrupt();
    assert_eq!((ended.code, ended.stderr.matches("Installing dependencies").count()), (0, 1), "{ended}");
}

#[test]
fn go_serves_on_through_a_compile_error() {
    let t = ApiTest::new();
    t.create("go", "http");
    let mut run = LocalRun::start(t.func("run --watch"));
    t.edit("function.go", "\"Hello from Go\"", "nonsense");
    run.func.wait_for("undefined: nonsense");
    assert!(http_get(&run.url).unwrap().contains("Hello from Go"));
    t.edit("function.go", "nonsense", "\"mended\"");
    await_answer(&run.url, "mended");
}

#[test]
fn go_follows_a_module_that_joins_its_workspace() {
    let t = ApiTest::new();
    t.create("go", "http");
    t.write("../go.work", "go 1.25.0\nuse ./hello\n");
    t.write("../shared/go.mod", "module example.test/shared\ngo 1.25\n");
    t.write("../shared/shared.go", "package shared; const Word = \"first\"");
    let mut run = LocalRun::start(t.func("run --watch"));
    t.edit("function.go", "import (", "import (\n\t\"example.test/shared\"");
    t.edit("function.go", "\"Hello from Go\"", "shared.Word");
    run.func.wait_for("example.test/shared");
    t.edit("../go.work", "use ./hello", "use ./hello\nuse ./shared");
    await_answer(&run.url, "first");
    t.edit("../shared/shared.go", "first", "again");
    await_answer(&run.url, "again");
}
