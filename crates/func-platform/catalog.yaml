# What `func platform` can install. A component comes after those that it needs.
# The keys are the fields of `Component` in src/catalog.rs. To offer a new release, add it to `versions`.

# Knative Serving
- name: serving
  versions: [1.20.0, 1.20.1, 1.20.2, 1.20.3, 1.21.0, 1.21.1, 1.21.2, 1.21.3, 1.22.0, 1.22.1, 1.23.0]
  release: https://github.com/knative/serving/releases/download/knative-v{version}
  # It repeats all of serving-crds.yaml.
  files: [serving-core.yaml]
  stepwise: true
  marker: {name: controller, labels: app.kubernetes.io/name=knative-serving}
  usedThrough: &knative-services
    - [serving.knative.dev/v1, Service, services]

# Kourier, the ingress of Knative Serving
- name: kourier
  versions: [1.20.0, 1.20.1, 1.21.0, 1.21.1, 1.22.1, 1.23.0]
  release: https://github.com/knative-extensions/net-kourier/releases/download/knative-v{version}
  files: [kourier.yaml]
  needs: [serving]
  stepwise: true
  marker: {name: net-kourier-controller}
  usedThrough: *knative-services
  setting:
    namespace: knative-serving
    configMap: config-network
    key: ingress-class
    value: kourier.ingress.networking.knative.dev

# Knative Eventing, with its in-memory channel and Broker
- name: eventing
  versions: [1.20.0, 1.20.1, 1.20.2, 1.20.3, 1.21.0, 1.21.1, 1.21.2, 1.21.3, 1.21.4, 1.22.0, 1.22.1, 1.22.2, 1.23.0]
  release: https://github.com/knative/eventing/releases/download/knative-v{version}
  files: [eventing-crds.yaml, eventing-core.yaml, in-memory-channel.yaml, mt-channel-broker.yaml]
  stepwise: true
  marker: {name: eventing-controller}
  usedThrough:
    - [eventing.knative.dev/v1, Trigger, triggers]

# KEDA
- name: keda
  versions: [2.17.3, 2.18.3, 2.19.0, 2.20.0, 2.20.1, 2.20.2]
  release: https://github.com/kedacore/keda/releases/download/v{version}
  files: ["keda-{version}.yaml"]
  marker: {name: keda-operator}
  usedThrough: &http-scalers
    - [http.keda.sh/v1alpha1, HTTPScaledObject, httpscaledobjects]
    - [http.keda.sh/v1beta1, InterceptorRoute, interceptorroutes]

# KEDA's HTTP add-on
- name: keda-http
  versions: [0.12.2, 0.13.0, 0.14.0, 0.15.0]
  release: https://github.com/kedacore/http-add-on/releases/download/v{version}
  files: ["keda-add-ons-http-{version}.yaml"]
  needs: [keda]
  marker: {name: keda-add-ons-http-interceptor}
  usedThrough: *http-scalers

# Tekton Pipelines
- name: tekton
  versions: [1.6.2, 1.9.3, 1.12.0, 1.12.2, 1.13.1, 1.14.1, 1.15.0]
  release: https://infra.tekton.dev/tekton-releases/pipeline/previous/v{version}
  files: [release.yaml]
  marker: {name: tekton-pipelines-controller}
  usedThrough:
    - [tekton.dev/v1, Pipeline, pipelines]
