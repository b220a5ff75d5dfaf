//! What `deploy --remote` makes, follows, records and removes.

use func_tests::kind::{DEPLOYMENT, PIPELINE, PIPELINE_RUN, PVC, ROLE, ROUTE, SECRET, SERVICE, SERVICE_ACCOUNT};
use func_tests::played::{Keda, Knative, Router, Run};
use func_tests::{ApiTest, Fault};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{GO_FUNCS_UTIL, UTIL, assert_accepted, assert_parts_accepted, decoded, deploy, play_steps, start};

#[test]
fn remote_objects_are_accepted_and_hold_no_text_in_scripts() {
    let t = ApiTest::new();
    t.write_function(
        "deployer: raw\nbuild: {buildEnvs: [{name: A, value: '`id`; x'}]}\n\
         run: {envs: [{name: B, value: '{{ env:TOKEN }}'}]}",
    );
    let before = t.read("func.yaml");
    for (builder, util, steps) in [
        ("host", UTIL, "fetch gate install build deploy"),
        ("pack", UTIL, "fetch gate scaffold build deploy"),
        ("s2i", UTIL, "fetch gate scaffold generate build deploy"),
        ("pack", GO_FUNCS_UTIL, "fetch scaffold build deploy"),
        ("s2i", GO_FUNCS_UTIL, "fetch scaffold generate build deploy"),
    ] {
        let flags = format!("--builder {builder} --utils-image {util} --git-dir a;b --username ann -o json");
        let (running, run) = start(&t, deploy(&t, &flags).env("TOKEN", "hush").env("FUNC_PASSWORD", "sesame"));
        assert_eq!(run.steps().join(" "), steps);
        assert_parts_accepted(&t, &run.object);
        for (step, filled) in run.task()["steps"].as_array().unwrap().iter().zip(run.containers()) {
            assert_eq!(step["script"], filled["script"]);
        }
        let visible = run.object.to_string() + &decoded(run.parameter("SETTINGS"));
        assert!(!visible.contains("hush") && !visible.contains("sesame"), "{visible}");
        run.fail("TaskRunImagePullFailed");
        assert_eq!(running.wait().says("TaskRunImagePullFailed").error_code(), "pipeline_failed");
    }
    assert_eq!(t.read("func.yaml"), before);
    assert_eq!(t.ns.get(SECRET, "hello-pipeline-variables")["data"], json!({"TOKEN": "aHVzaA=="}));
    assert!(decoded(&t.ns.get(SECRET, "hello-pipeline")["data"]["config.json"]).contains("YW5uOnNlc2FtZQ=="));
    for flags in ["", "--role", &format!("--utils-image {GO_FUNCS_UTIL}")] {
        assert_accepted(&t, t.func("tkn-tasks").args(flags).ok().stdout);
    }
}

#[test]
fn remote_flags_and_the_overlay_reach_a_pipeline_from_git() {
    let t = ApiTest::new();
    let _router = Router::start(&t.ns);
    t.ns.apply(SERVICE_ACCOUNT, "worker", json!({}));
    t.write_function("");
    t.write("func.prod.yaml", "deploy: {annotations: {tier: gold}}");
    let flags =
        "--environment prod --deployer raw --expose route --service-account worker -e A=$(params.IMAGE) -o json";
    let (running, run) = start(&t, deploy(&t, flags));
    assert_eq!(
        [run.parameter("GIT_REPOSITORY"), run.parameter("GIT_REVISION")],
        ["https://git.test/team/shop", "release"]
    );
    play_steps(&t, &run, &decoded(run.parameter("SETTINGS")));
    let shown = running.wait().json();

    let deployment = t.ns.get(DEPLOYMENT, "hello");
    let pod = &deployment["spec"]["template"]["spec"];
    assert_eq!([&pod["serviceAccountName"], &deployment["metadata"]["annotations"]["tier"]], ["worker", "gold"]);
    assert!(
        pod["containers"][0]["env"].as_array().unwrap().contains(&json!({"name": "A", "value": "$(params.IMAGE)"}))
    );
    let url = format!("https://{}", t.ns.list(ROUTE)[0]["spec"]["host"].as_str().unwrap());
    assert_eq!([&shown["url"], &shown["expose"], &shown["status"]], [&url, "route", "deployed"]);
    let results = t.ns.get(PIPELINE_RUN, run.name())["status"]["results"].take();
    let digest = shown["image"].as_str().unwrap().split_once('@').unwrap().1;
    assert_eq!([&results[0]["value"], &results[1]["value"], &results[2]["value"]], [&url, digest, "route"]);
    let saved: serde_json::Value = serde_yaml::from_str(&t.read("func.prod.yaml")).unwrap();
    assert_eq!([&saved["deploy"]["expose"], &saved["build"]["git"]["revision"]], ["route", "release"]);

    // The flag holds, and the Role lets the pipeline take the Route away again.
    let (running, run) = start(&t, t.func("deploy --environment prod --expose none").env("FUNC_UTILS_IMAGE", UTIL));
    play_steps(&t, &run, &decoded(run.parameter("SETTINGS")));
    running.wait().says("Function updated");
    assert!(t.ns.list(ROUTE).is_empty());
}

#[test]
fn remote_role_is_enough_for_keda_and_knative() {
    for deployer in ["keda", "knative"] {
        let t = ApiTest::new();
        let _controllers = (Keda::start(&t.ns), Knative::start(&t.ns));
        t.write_function("");
        let (running, run) = start(&t, deploy(&t, "-o json --deployer").args(deployer));
        play_steps(&t, &run, &decoded(run.parameter("SETTINGS")));
        assert_eq!(running.wait().json()["deployer"], deployer);
    }
}

#[test]
fn remote_records_what_an_older_func_util_did() {
    let t = ApiTest::new();
    let _router = Router::start(&t.ns);
    t.write_function("deployer: raw\nexpose: route");
    let recorded =
        || serde_yaml::from_str::<serde_json::Value>(&t.read("func.yaml")).unwrap()["deploy"]["expose"].take();
    let older = || start(&t, deploy(&t, "--builder s2i --utils-image").args(GO_FUNCS_UTIL));

    let (running, run) = older();
    play_steps(&t, &run, &decoded(run.parameter("SETTINGS")).replace("expose: route\n", ""));
    assert_eq!(running.wait().says("as cluster-local, though `expose` is route").code, 0);
    assert!(recorded().is_null());

    t.func("deploy --build=false").ok();
    assert_eq!(recorded(), "route");
    let (running, run) = older();
    t.ns.patch(SERVICE, "hello", json!({"metadata": {"annotations": {"function.knative.dev/route-hostname": null}}}));
    run.succeed(&Default::default());
    let host = t.ns.list(ROUTE)[0]["spec"]["host"].take();
    running.wait().says(&format!("still exposes the function at {}", host.as_str().unwrap()));
    assert!(recorded().is_null());
    t.func("deploy --build=false").ok();
    assert_eq!(recorded(), "route");
}

#[test]
fn remote_follows_its_own_run_and_cancels_it_on_ctrl_c() {
    let t = ApiTest::new();
    t.write_function("deployer: raw");
    let before = t.read("func.yaml");
    let (mine, my_run) = start(&t, deploy(&t, ""));
    let (other, other_run) = start(&t, deploy(&t, ""));
    other_run.fail("Unlucky");
    other.wait().says("Unlucky");
    assert_eq!(mine.interrupt().code, 130);
    assert_eq!(t.ns.get(PIPELINE_RUN, my_run.name())["spec"]["status"], "Cancelled");
    assert!(t.ns.get(PIPELINE_RUN, other_run.name())["spec"]["status"].is_null());
    assert_eq!(t.read("func.yaml"), before);
}

#[test]
fn remote_objects_go_with_the_function_and_a_users_stay() {
    let t = ApiTest::new();
    t.write_function("deployer: raw");
    let (running, run) = start(&t, deploy(&t, ""));
    play_steps(&t, &run, &decoded(run.parameter("SETTINGS")));
    assert_eq!(running.wait().code, 0);
    let metadata = json!({"labels": {"function.knative.dev/name": "hello"}});
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}});
    let go = format!("func-{}-pack-git", &hex::encode(Sha256::digest("hello-pack-git"))[..8]);
    t.ns.apply(PIPELINE, &go, json!({"metadata": metadata}));
    for (secret, volume) in [("mine".into(), "mine".into()), (format!("{go}-secret"), format!("{go}-pvc"))] {
        t.ns.apply(SECRET, &secret, json!({"metadata": metadata}));
        t.ns.apply(PVC, &volume, json!({"metadata": metadata, "spec": claim}));
    }

    t.func("delete --all false").ok();
    assert_eq!(t.ns.names(PIPELINE_RUN), [run.name()]);
    t.func("delete hello").ok();
    t.ns.wait_for_all(PVC, |claims| claims.len() == 1);
    assert_eq!([t.ns.names(SECRET), t.ns.names(PVC)], [["mine"], ["mine"]]);
    assert!([PIPELINE, PIPELINE_RUN, ROLE].iter().all(|kind| t.ns.list(*kind).is_empty()));
    assert!(t.ns.find(SERVICE_ACCOUNT, "hello-pipeline").is_none());
    assert_eq!(t.func("delete hello -o json").fails().error_code(), "function_not_found");
}

#[test]
fn remote_objects_cost_a_delete_two_lists_where_there_are_none_and_outlast_no_failed_one() {
    let t = ApiTest::new();
    t.write_function("deployer: raw");
    let proxy = t.proxy();
    t.func("delete hello").fails();
    let kinds = [PVC, SECRET, PIPELINE_RUN, PIPELINE, ROLE, SERVICE_ACCOUNT];
    assert_eq!(kinds.map(|kind| proxy.requests().iter().filter(|it| it.is(kind)).count()), [1, 1, 0, 0, 0, 0]);

    let (running, run) = start(&t, deploy(&t, ""));
    run.fail("Failed");
    running.wait();
    proxy.once(|request| request.method == "DELETE" && request.is(ROLE), Fault::Status(500));
    t.func("delete hello").fails();
    t.func("delete hello").ok();
    assert!([SECRET, PIPELINE_RUN, ROLE].iter().all(|kind| t.ns.list(*kind).is_empty()));
}

#[test]
fn remote_move_takes_the_host_along_and_the_old_pipeline_away() {
    let (t, new) = (ApiTest::new(), ApiTest::new());
    let router = Router::start(&t.ns);
    router.serve(&new.ns);
    t.ns.grant_admin(&new.ns.name);
    let host = format!("{}.example.test", t.ns.name);
    t.write_function(&format!("deployer: raw\nexpose: route\ndomain: {host}"));
    let (running, run) = start(&t, deploy(&t, ""));
    play_steps(&t, &run, &decoded(run.parameter("SETTINGS")));
    assert_eq!(running.wait().code, 0);

    let account = format!("{}:hello-pipeline", new.ns.name);
    t.kubectl("create rolebinding mover --clusterrole admin --serviceaccount").args(&account).ok();
    let mut running = deploy(&t, "--move --namespace").args(&new.ns.name).spawn();
    running.wait_for("Started PipelineRun");
    let run = Run::next(&new.ns);
    play_steps(&new, &run, &decoded(run.parameter("SETTINGS")));
    assert_eq!(running.wait().says(&format!("https://{host}")).code, 0);
    assert!([ROUTE, DEPLOYMENT, SECRET, PIPELINE_RUN].iter().all(|kind| t.ns.list(*kind).is_empty()));
}
