# shellcheck shell=bash
# Part of ./testbed: a new cluster's images, definitions and credentials.

push_blob() { # REPO FILE MEDIA_TYPE: prints the blob's descriptor
  local digest url
  digest=sha256:$(sha256sum <"$2" | cut -c-64)
  url=$(curl -fsS -X POST -o /dev/null -w '%header{location}' "http://$REGISTRY/v2/$1/blobs/uploads/")
  curl -fsS -H Content-Type:application/octet-stream -T "$2" "$url&digest=$digest"
  printf '{"mediaType":"application/vnd.oci.image.%s","digest":"%s","size":%s}' "$3" "$digest" "$(stat -c%s "$2")"
}

push_image() { # REPO ROOTFS_TAR_GZ CMD_JSON [VARIABLE TAG...]: pushes a one-layer OCI image, also as REPO:latest
  local tag config layer type=application/vnd.oci.image.manifest.v1+json
  jq -nc --arg arch "$(dpkg --print-architecture)" --argjson cmd "$3" --arg env "${4-}" \
    --arg diff "sha256:$(gzip -dc "$2" | sha256sum | cut -c-64)" \
    '{os: "linux", architecture: $arch, rootfs: {type: "layers", diff_ids: [$diff]}, history: [{created_by: "testbed"}],
      config: {Cmd: $cmd, Env: ["PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", ($env | select(. != ""))]}}' >"$S/config.json"
  config=$(push_blob "$1" "$S/config.json" config.v1+json)
  layer=$(push_blob "$1" "$2" layer.v1.tar+gzip)
  for tag in latest "${@:5}"; do
    curl -fsS -X PUT -H "Content-Type: $type" "http://$REGISTRY/v2/$1/manifests/$tag" \
      -d "{\"schemaVersion\":2,\"mediaType\":\"$type\",\"config\":$config,\"layers\":[$layer]}"
  done
}

make_busybox_root() { # FOLDER
  local applet
  mkdir -p "$1"/{bin,tmp} && chmod 1777 "$1/tmp" && cp "$PREFIX/deb/bin/busybox" "$1/bin/"
  for applet in $("$1/bin/busybox" --list | grep -vx busybox); do ln -s busybox "$1/bin/$applet"; done
}

push_busybox() { # A static busybox is a handy test image and also serves as the pod sandbox.
  local root=$S/busybox
  make_busybox_root "$root"
  tar -C "$root" --owner 0 --group 0 -czf "$root.tgz" .
  push_image library/busybox "$root.tgz" '["sh"]'
  push_image pause "$root.tgz" '["sh","-c","trap exit TERM; sleep 2147483647 & wait"]'
}

push_socat() { # What tunnels run in Go func's utility image.
  # shellcheck disable=SC2046
  tar -C / -h --owner 0 --group 0 -czf "$S/socat.tgz" usr/bin/socat $(ldd /usr/bin/socat | grep -o '/[^ ]*' | cut -c2-)
  push_image library/socat "$S/socat.tgz" '["socat"]'
}

push_python() { # Without a node nothing starts the image, so a small layer stands in for the real one.
  local root=$S/busybox.tgz
  if [[ $NETNS ]]; then root=$PREFIX/images/python.tgz; fi
  # func asks for the version of the python3 on the PATH, and then builds for the one that the image has.
  push_image library/python "$root" '["python"]' "PYTHON_VERSION=$(python_version)" \
    "$(python3 -c 'import sys; print("%d.%d-slim" % sys.version_info[:2])')"
}

push_node_and_java() { # Under the tags that func asks for. It reads the true versions from the images.
  push_image library/node "$PREFIX/images/node.tgz" '["node"]' \
    "NODE_VERSION=$("$PREFIX/node/bin/node" -p process.versions.node)" "$(node -p 'parseInt(process.versions.node)')-slim"
  push_image library/eclipse-temurin "$PREFIX/images/java.tgz" '["java"]' \
    "$(grep ^JAVA_VERSION= "$DEBIAN_JAVA/release" | tr -d '"')" 21-jre
}

install_crds() {
  local path crds=${FUNC_TEST_CRDS:-$HERE/crds} files=()
  if [[ $crds == none ]]; then return; fi
  for path in "$crds"/*; do
    # Nothing would run a Knative Service's pods, and func picks that deployer wherever it is served.
    if [[ $NETNS && ${path##*/} == knative-serving* ]]; then continue; fi
    if [[ -d $path || $path == *.yaml ]]; then files+=(--filename "$path"); fi
  done
  k apply --server-side --recursive "${files[@]}" --filename "$HERE/rbac.yaml"
  # The add-on's older versions write conditions that its newest schema refuses, and tests play them all.
  k patch crd httpscaledobjects.http.keda.sh --type json --patch '[{"op": "add",
    "path": "/spec/versions/0/schema/openAPIV3Schema/properties/status",
    "value": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}]'
  await k wait --for condition=Established crd --all
  k apply --server-side --filename "$HERE/openshift.yaml"
  await routes_get_hosts
  await k -n dev auth can-i create routes.route.openshift.io --as developer
}

routes_get_hosts() {
  k create --dry-run=server -o json -f - <<<'{"apiVersion": "route.openshift.io/v1", "kind": "Route",
    "metadata": {"name": "probe"}, "spec": {"to": {"kind": "Service", "name": "probe"}}}' | jq -e .spec.host
}

make_cert() { # NAME SUBJECT [openssl options]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -keyout "$S/$1.key" -out "$S/$1.crt" -subj "$2" "${@:3}" 2>>"$DIR/logs/testbed.log"
}

make_kubeconfig() { # USER NAMESPACE CREDENTIALS
  cat <<END
apiVersion: v1
kind: Config
current-context: $1
contexts: [{name: $1, context: {cluster: testbed, user: $1, namespace: $2}}]
clusters: [{name: testbed, cluster: {server: "https://127.0.0.1:$API_PORT", certificate-authority-data: $(base64 -w0 "$S/ca.crt")}}]
users: [{name: $1, user: {$3}}]
END
}

make_credentials() ( # admin has a client certificate, developer a bearer token: both kinds get used.
  umask 077
  leaf=(-CA "$S/ca.crt" -CAkey "$S/ca.key" -addext basicConstraints=CA:FALSE)
  make_cert ca /CN=testbed-ca -addext keyUsage=critical,keyCertSign
  make_cert admin /O=system:masters/CN=admin "${leaf[@]}"
  make_cert system /O=system:masters/CN=system:testbed "${leaf[@]}"
  make_cert server /CN=kube-apiserver "${leaf[@]}" -addext \
    "subjectAltName=IP:127.0.0.1,IP:$NODE_IP,IP:10.96.0.1,DNS:localhost,DNS:kubernetes.default.svc"
  openssl ecparam -genkey -name prime256v1 -noout -out "$S/sa.key"
  token=$(openssl rand -hex 16)
  echo "$token,developer,developer" >"$S/tokens.csv"
  pair() { echo "client-certificate-data: $(base64 -w0 "$S/$1.crt"), client-key-data: $(base64 -w0 "$S/$1.key")"; }
  make_kubeconfig system default "$(pair system)" >"$S/system.kubeconfig"
  make_kubeconfig admin default "$(pair admin)" >"$DIR/admin.kubeconfig"
  make_kubeconfig developer dev "token: \"$token\"" >"$DIR/developer.kubeconfig"
)
