#!/bin/sh
set -eu
workspace=$PWD
setting() { printf %s "$2" >"/platform/env/$1"; }
# Buildpacks may delete source, and the next step reads func.yaml.
mkdir -p /platform/env /app/source
cp -RP "./$FOLDER/." /app/source
cd /app
setting BP_IMAGE_LABELS "middleware-version=$(cat "$workspace/middleware-version")"
if [ -f source/.func/build/service/main.py ]; then
  # Python's buildpacks build the top folder, so the scaffolding goes there and the function below it.
  mv source f
  mv f/.func/build source
  rm -f source/f
  mv f source/f
fi
for pair in "$@"; do
  if [ -n "${pair%%=*}" ]; then setting "${pair%%=*}" "${pair#*=}"; fi
done
if [ -n "$CACHE" ]; then mkdir -p "$CACHE/pack"; fi
if [ -s "$DOCKER_CONFIG/ca.crt" ]; then export SSL_CERT_DIR="$DOCKER_CONFIG:/etc/ssl/certs"; fi
/cnb/lifecycle/creator -app=/app/source -layers=/layers -platform=/platform -report=/layers/report.toml \
  -cache-dir="${CACHE:+$CACHE/pack}" -uid="$(id -u)" -gid="$(id -g)" "$IMAGE"
grep -o 'sha256:[0-9a-f]*' /layers/report.toml | head -n 1 | tr -d '\n' >"$workspace/image-digest"
