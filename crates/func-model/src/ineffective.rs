//! Settings that are valid, but that other settings keep from taking effect.

use crate::{Builder, DeployerKind, Expose, Exposure, Function, Problem, ProblemKind};

/// A warning for each such setting.
pub(crate) fn ineffective(function: &Function) -> Vec<Problem> {
    let (build, deploy) = (&function.build, &function.deploy);
    let (scale, limits) = (&deploy.options.scale, &deploy.options.resources.limits);
    let builder = build.builder.unwrap_or_default();
    let has_builder_image = matches!(builder, Builder::Pack | Builder::S2i);
    let deployer = function.deployer.or(deploy.deployer);
    let is_raw = deployer == Some(DeployerKind::Raw);
    let is_not_knative = deployer.is_some_and(|deployer| deployer != DeployerKind::Knative);
    let (mode, exposure) = (function.expose.unwrap_or(Expose::None), &deploy.exposure);
    let is_exposed = mode != Expose::None;
    let is_exposed_without = |modes: &[Expose]| is_exposed && !modes.contains(&mode);
    let is_undeployed = deploy.namespace.is_none();

    let with_builder = format!("with the {builder} builder");
    let with_deployer = format!("with the {} deployer", deployer.unwrap_or(DeployerKind::Knative));
    let with_mode = format!("with `expose: {mode}`");
    let needs_pack = (with_builder.as_str(), "set `build.builder: pack`, or remove it");
    let needs_engine = (with_builder.as_str(), "set `build.builder` to `pack` or `s2i`, or remove it");
    let needs_knative = (with_deployer.as_str(), "set `deployer: knative`, or remove it");
    let needs_scaler = (with_deployer.as_str(), "set `deployer` to `knative` or `keda`, or remove it");
    let is_state = ("here, where func records the last deploy", "set the key of the same name at the top of the file");
    let has_tiny_timeout = function.run.start_timeout.is_some_and(|time| !time.0.is_zero() && time.0.as_millis() == 0);
    let rules = [
        ("build.buildpacks", !build.buildpacks.is_empty() && builder != Builder::Pack, needs_pack),
        (
            "build.builderImages",
            build.builder_images.keys().any(|key| key != "host") && !has_builder_image,
            needs_engine,
        ),
        ("build.volumes", !build.volumes.is_empty() && !has_builder_image, needs_engine),
        (
            "run.startTimeout",
            has_tiny_timeout,
            ("as a bare number, which counts nanoseconds", "add a unit, as in `90s`"),
        ),
        ("deploy.options.scale.max", scale.max > scale.min.max(Some(1)) && is_raw, needs_scaler),
        ("deploy.options.scale.metric", scale.metric.is_some() && is_raw, needs_scaler),
        ("deploy.options.scale.target", scale.target.is_some() && is_raw, needs_scaler),
        ("deploy.options.scale.utilization", scale.utilization.is_some() && is_not_knative, needs_knative),
        ("deploy.options.resources.limits.concurrency", limits.concurrency > Some(0) && is_not_knative, needs_knative),
        (
            "deploy.exposure",
            *exposure != Exposure::default() && !is_exposed,
            ("while the function is not exposed", "set `expose`, or remove it"),
        ),
        (
            "deploy.exposure.class",
            exposure.class.is_some() && is_exposed_without(&[Expose::Ingress, Expose::LoadBalancer]),
            (with_mode.as_str(), "set `expose` to `ingress` or `loadbalancer`, or clear it with `--exposure-class=`"),
        ),
        (
            "deploy.exposure.gateway",
            exposure.gateway.is_some() && is_exposed_without(&[Expose::Gateway]),
            (with_mode.as_str(), "set `expose: gateway`, or clear it with `--gateway=`"),
        ),
        (
            "deploy.exposure.tlsSecret",
            exposure.tls_secret.is_some() && is_exposed_without(&[Expose::Ingress, Expose::Route]),
            (with_mode.as_str(), "set up TLS on the Gateway or the load balancer, and clear it with `--tls-secret=`"),
        ),
        ("deploy.expose", is_undeployed && deploy.expose.is_some() && function.expose.is_none(), is_state),
    ];
    let warning = |(path, _, (when, fix)): (&str, bool, (&str, &str))| {
        Problem::warning(ProblemKind::NoEffect, path.into(), format!("`{path}` has no effect {when}"), fix)
    };
    rules.into_iter().filter(|(_, applies, _)| *applies).map(warning).collect()
}
