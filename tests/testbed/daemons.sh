# shellcheck shell=bash
# Part of ./testbed: the supervisor and the servers under it.

spawn() { setpriv --pdeathsig KILL "$@" >"$DIR/logs/$1.log" 2>&1 & DAEMONS[$!]=$1; }

await() { # CMD...: retries until it succeeds; gives up if a daemon dies or 3 minutes pass
  local pid deadline=$((SECONDS + 180))
  until "$@" >"$S/await.out" 2>&1; do
    for pid in "${!DAEMONS[@]}"; do
      kill -0 "$pid" 2>/dev/null || die "${DAEMONS[$pid]} exited: $(tail -n5 "$DIR/logs/${DAEMONS[$pid]}.log")"
    done
    ((SECONDS < deadline)) || die "timed out waiting for: $*: $(<"$S/await.out")"
    sleep 0.2
  done
}

start_control_plane() {
  local etcd=http://127.0.0.1:$ETCD_PORT peer=http://127.0.0.1:$PEER_PORT bind=127.0.0.1
  # Without a node, ClusterIPs come from the loopback range, so dialling one never leaves the machine.
  local net=(--advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 127.96.0.0/16)
  if [[ $NETNS ]]; then bind=0.0.0.0 net=(--advertise-address "$NODE_IP" --service-cluster-ip-range "$SERVICE_CIDR"); fi
  cat >"$S/registry.yaml" <<END
version: 0.1
storage: {filesystem: {rootdirectory: "$S/registry"}, delete: {enabled: true}}
http: {addr: "$bind:${REGISTRY#*:}"}
END
  cat >"$S/audit.yaml" <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: None, users: ["system:testbed", "system:apiserver"]}, {level: Metadata}]
END
  spawn docker-registry serve "$S/registry.yaml"
  spawn etcd --data-dir "$S/etcd" --unsafe-no-fsync --heartbeat-interval 20 --election-timeout 200 \
    --listen-client-urls "$etcd" --advertise-client-urls "$etcd" --listen-peer-urls "$peer" \
    --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
  await curl -fsS "$etcd/health"
  spawn kube-apiserver --etcd-servers "$etcd" --bind-address "$bind" --secure-port "$API_PORT" "${net[@]}" \
    --tls-cert-file "$S/server.crt" --tls-private-key-file "$S/server.key" --client-ca-file "$S/ca.crt" \
    --token-auth-file "$S/tokens.csv" --authorization-mode RBAC \
    --feature-gates MutatingAdmissionPolicy=true --runtime-config admissionregistration.k8s.io/v1beta1=true \
    --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$S/sa.key" --service-account-signing-key-file "$S/sa.key" \
    --kubelet-client-certificate "$S/system.crt" --kubelet-client-key "$S/system.key" \
    --kubelet-preferred-address-types InternalIP \
    --audit-policy-file "$S/audit.yaml" --audit-log-path "$DIR/logs/audit.log"
  await curl -fsS "http://$REGISTRY/v2/"
  push_busybox
  push_python
  if [[ $NETNS ]] && everything; then push_socat; push_node_and_java; fi
  await curl -fsS --cacert "$S/ca.crt" --cert "$S/system.crt" --key "$S/system.key" "https://127.0.0.1:$API_PORT/readyz"
  spawn kube-controller-manager --kubeconfig "$S/system.kubeconfig" --secure-port 0 --leader-elect=false \
    --service-account-private-key-file "$S/sa.key" --root-ca-file "$S/ca.crt" \
    --flex-volume-plugin-dir "$S/flex" --kube-api-qps 200 --kube-api-burst 400
  # Like the owner of an OpenShift project: admin of one namespace, nothing cluster-wide.
  k create namespace dev
  k -n dev create rolebinding developer --clusterrole admin --user developer
}

isolate_node() { # Runs as pid 1 of new pid, mount, cgroup and UTS namespaces, inside $NETNS.
  local d controllers
  mount --make-rprivate / && mount --make-rshared / # cut off from the host, shared within for the kubelet
  mount -t proc proc /proc
  hostname testbed
  # The kubelet insists on rewriting these machine-wide sysctls: hand it plain copies.
  for d in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}; do
    cat "/proc/sys/$d" >"$S/sysctl.${d##*/}" && mount --bind "$S/sysctl.${d##*/}" "/proc/sys/$d"
  done
  # Paths hard-coded in the kubelet, containerd and the CNI plugins.
  for d in run var/lib var/log; do mkdir -p "$S/$d"; mount --bind "$S/$d" "/$d"; done
  mount -t tmpfs cgroup /sys/fs/cgroup
  for controllers in $(cut -d: -f2 /proc/self/cgroup); do
    d=/sys/fs/cgroup/${controllers#name=}
    mkdir "$d" && mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$d"
  done
  # No link to the outside and no default route: only loopback, pods and Services can be reached.
  ip link set lo up
  ip link add cni0 address 02:00:0a:f4:00:01 up type bridge
  ip address add "$NODE_IP/24" dev cni0
  ip route add "$SERVICE_CIDR" dev cni0
  # A call that comes before kube-proxy's rule would leave a conntrack entry that loses a later call from the same port.
  for d in OUTPUT FORWARD; do iptables --append "$d" --destination "$SERVICE_CIDR" --jump REJECT; done
}

start_node() {
  mkdir "$S/cni"
  cat >"$S/cni/bridge.conflist" <<END
{"cniVersion": "1.0.0", "name": "testbed", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
  "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "$POD_CIDR"}}]}
END
  cat >"$S/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$REGISTRY/pause:latest"
  restrict_oom_score_adj = true # root may lack CAP_SYS_RESOURCE
  disable_apparmor = true
  cni = {bin_dir = "$PREFIX/deb/usr/lib/cni", conf_dir = "$S/cni"}
END
  cat >"$S/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: "$S/ca.crt"}}
oomScoreAdj: 0
failSwapOn: false
evictionHard: {memory.available: 100Mi} # no disk thresholds: the disk is shared, and may look full
imageGCHighThresholdPercent: 100
volumePluginDir: "$S/flex"
resolvConf: ""
clusterDomain: cluster.local
clusterDNS: [$NODE_IP]
END
  cat >"$S/Corefile" <<END
. {
  bind $NODE_IP
  kubernetes cluster.local in-addr.arpa {
    kubeconfig "$S/system.kubeconfig" system
    ttl 1
  }
}
END
  printf 'nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:5\n' "$NODE_IP" >"$S/resolv.conf"
  spawn containerd --config "$S/containerd.toml"
  spawn kube-scheduler --kubeconfig "$S/system.kubeconfig" --secure-port 0 --leader-elect=false
  spawn coredns -conf "$S/Corefile"
  await test -S /run/containerd/containerd.sock
  spawn kubelet --kubeconfig "$S/system.kubeconfig" --config "$S/kubelet.yaml" --node-ip "$NODE_IP"
  await k get node testbed
  spawn kube-proxy --kubeconfig "$S/system.kubeconfig" --proxy-mode iptables --cluster-cidr "$POD_CIDR" \
    --conntrack-max-per-core 0 --oom-score-adj 0
  await node_ready
  await curl -fsS -m1 --cacert "$S/ca.crt" https://10.96.0.1/readyz # through kube-proxy
}

node_ready() { k get node testbed -o json | jq -e '(.status.conditions[] | select(.type == "Ready").status == "True") and (.spec.taints | not)'; }

cmd_supervise() { # Parent of every daemon: when it exits, they all go.
  use_dir "$@"; load
  local pid; declare -gA DAEMONS=()
  read -r pid _ </proc/self/stat # our pid as the host sees it: /proc is still the host's here
  trap 'exec 2>/dev/null; kill -KILL $(jobs -p) || true; wait' EXIT
  trap exit TERM
  echo "$pid $(started_at "$pid")" >"$S/pid"
  if [[ $NETNS ]]; then isolate_node; fi
  start_control_plane
  if [[ $NETNS ]]; then start_node; fi
  await k -n dev get serviceaccount default
  await k -n dev auth can-i create deployments.apps --as developer
  install_crds
  touch "$S/ready"
  wait
}

make_cgroups() { # One per hierarchy, below the caller's own, so pods stay within the caller's limits.
  local controllers path d
  while IFS=: read -r _ controllers path; do
    [[ $controllers ]] || continue
    d=/sys/fs/cgroup/${controllers#name=}${path%/}/$NETNS
    echo "$d" >>"$S/cgroups" && mkdir "$d"
    if [[ $controllers == cpuset ]]; then cp "$d"/../cpuset.{cpus,mems} "$d"; fi
  done </proc/self/cgroup
}
