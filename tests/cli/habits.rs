//! What people type out of habit either works, or is answered with the right spelling.

use func_tests::TestContext;

#[test]
fn config_lists_with_or_without_the_verb() {
    let t = TestContext::new();
    t.write_function(
        "run: {envs: [{name: A, value: a}], volumes: [{path: /a, secret: a}]}\ndeploy: {labels: [{key: a}]}\n",
    );
    for topic in ["envs", "labels", "volumes"] {
        let listed = t.func(["config", topic, "list", "-o", "json"]).ok().json();
        assert_eq!(listed.as_array().unwrap().len(), 1);
        assert_eq!(listed, t.func(["config", topic, "-o", "json"]).ok().json());
    }
}

#[test]
fn values_that_need_another_spelling_are_given_it() {
    let t = TestContext::new();
    t.write_function("");
    t.func("deploy --push false").fails().says("write `--push=false`");
    t.func("deploy hello").fails().says("it takes no name");
    t.func("create python hello").fails().says("the language is a flag");
    t.func("config envs add A=b").fails().says("--name A --value b");
    t.func("config envs set").fails().says("the verbs are");
    t.func("config evns").fails().says("'envs'");
    t.func("run --port 9000").fails().says("--address");
    t.func("deploy --replicas=3").fails().says("deploy.options.scale");
    t.func("deploy --env prod").fails().says("--environment");
    t.func("logs --since 1d").fails().says("`24h`");
    t.func("repo rename a").fails().says("`func repository rename team platform`");
    t.func("undeploy").fails().says("use `func delete`");
    t.func("mcp start").fails().says("left out");
    t.func("subscribe --filter type=a,source=b").fails().says("a --filter of its own");
    t.func("logs Hello").fails().says("`Hello` is not a valid");
}

#[test]
fn a_func_yaml_nearby_is_pointed_out() {
    let t = TestContext::new();
    t.write("func.yml", "");
    t.func("validate").fails().says("rename func.yml to func.yaml");
    t.write_function("");
    t.write("deep/down/file", "");
    t.func("validate").dir("deep/down").fails().says(&format!("there is one in {}:", t.dir.display()));
    t.func("validate").dir("..").fails().says(&format!("there is one in {}:", t.dir.display()));
}

#[test]
fn func_go_names_the_compiler() {
    let t = TestContext::new();
    t.create("go", "http");
    t.func("build").env("FUNC_GO", "go-of-my-own").fails().says("go-of-my-own");
}
