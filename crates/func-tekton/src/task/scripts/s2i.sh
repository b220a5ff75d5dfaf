#!/bin/bash
set -euo pipefail
set --
if [ -n "$CACHE" ]; then
  mkdir -p "$CACHE/maven"
  set -- --volume "$CACHE/maven:/tmp/artifacts:rw,z,U"
fi
if [ -s "$DOCKER_CONFIG/ca.crt" ]; then export SSL_CERT_DIR="$DOCKER_CONFIG:/etc/ssl/certs"; fi
# buildah prints each instruction, and a variable may hold a secret.
buildah build --storage-driver=vfs --tls-verify="$TLSVERIFY" "$@" --file /generated/Dockerfile.gen --tag "$IMAGE" /generated |
  sed -u 's/\(STEP [0-9/]*: ENV [^=]*\)=.*/\1/'
buildah push --storage-driver=vfs --tls-verify="$TLSVERIFY" --digestfile image-digest "$IMAGE" "docker://$IMAGE"
