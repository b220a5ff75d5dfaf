# shellcheck shell=bash
# Part of ./testbed: installs programs, and downloads the packages and base images that builds need.

has() { command -v "$1" >/dev/null; }
everything() { [[ -z ${TESTBED_PYTHON_ONLY-} ]]; }

missing_packages() { # TIER
  local p packages=(curl openssl python3 jq)
  if everything; then packages+=(skopeo umoci zsh fish); fi
  if [[ $1 == full ]]; then packages+=(runc iptables iproute2 mmdebstrap); fi
  if [[ $1 == full ]] && everything; then packages+=(socat buildah default-jdk-headless maven); fi
  for p in "${packages[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$p" 2>/dev/null) == installed ]] || echo "$p"
  done
  python3 -m pip --version >/dev/null 2>&1 || echo python3-pip
}

cmd_check() {
  [[ ${1-} == api || ${1-} == full ]] || usage
  has apt-get || die "it needs Linux with Debian's packages"
  if [[ $1 == full ]]; then
    [[ $EUID == 0 ]] || die "running pods needs root"
    [[ -d /sys/fs/cgroup/memory ]] || die "running pods needs cgroup v1"
    unshare --net --mount --pid --fork true 2>/dev/null || die "running pods needs the right to make namespaces"
  elif [[ $EUID != 0 && $(missing_packages api) ]]; then
    die "it needs packages that only root can install: $(missing_packages api | xargs)"
  fi
}

install_debian() { # TIER
  local p missing unpack=(containerd docker-registry busybox-static containernetworking-plugins time)
  mapfile -t missing < <(missing_packages "$1")
  if ((${#missing[@]} == 0)) && [[ -e $PREFIX/deb/done ]]; then return; fi
  echo "testbed: installing from Debian:" "${missing[@]}" "${unpack[@]}" >&2
  if [[ $EUID == 0 ]]; then
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
      --no-install-recommends --no-upgrade ca-certificates "${missing[@]}" >/dev/null
  fi
  if [[ -e $PREFIX/deb/done ]]; then return; fi
  # Unpacked, not installed: installing these would enable system services.
  mkdir -p "$PREFIX/deb"
  (cd "$PREFIX/deb" && apt-get -qq -o APT::Sandbox::User=root download "${unpack[@]}" &&
    for p in *.deb; do dpkg -x "$p" .; rm "$p"; done && touch ./done)
}

install_conda() { # FOLDER PACKAGE...
  if [[ -e $PREFIX/$1/done ]]; then return; fi
  echo "testbed: installing from conda-forge: ${*:2}" >&2
  if ! has micromamba; then
    curl -fsSL --create-dirs -o "$PREFIX/bin/micromamba.part" \
      "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-$(uname -m | sed s/x86_//)"
    chmod +x "$PREFIX/bin/micromamba.part" && mv "$PREFIX/bin/micromamba"{.part,}
  fi
  rm -rf "${PREFIX:?}/$1"
  micromamba create -qy -p "$PREFIX/$1" -c conda-forge "${@:2}" >/dev/null
  touch "$PREFIX/$1/done"
}

build_python_root() { # From Debian's packages, once.
  local tgz=$PREFIX/images/python.tgz sources
  if [[ -e $tgz ]]; then return; fi
  echo "testbed: building a Python base image, which takes about a minute" >&2
  mapfile -t sources < <(ls /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources 2>/dev/null)
  mkdir -p "$PREFIX/images"
  mmdebstrap --quiet --variant=essential --include=ca-certificates,python3,python-is-python3 \
    --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' \
    "$(. /etc/os-release; echo "$VERSION_CODENAME")" - "${sources[@]}" </dev/null | gzip >"$tgz.$$"
  mv "$tgz.$$" "$tgz"
}

# Debian's own Python, and so the base image's.
python_version() { dpkg-query -Wf '${Version}' python3 | cut -d- -f1; }

download_wheels() { # Builds under `exec` install from these: the full tier reaches no package index.
  if cmp -s "$HERE/wheels.txt" "$PREFIX/wheels/done"; then return; fi
  echo "testbed: downloading Python packages" >&2
  python3 -m pip download --quiet --only-binary :all: --python-version "$(python_version)" \
    --dest "$PREFIX/wheels" --requirement "$HERE/wheels.txt"
  printf 'no-index = true\nfind-links = ["%s"]\n' "$PREFIX/wheels" >"$PREFIX/wheels/uv.toml"
  cp "$HERE/wheels.txt" "$PREFIX/wheels/done"
}

download_go_modules() ( # Likewise: what func adds to every Go function, which covers what the templates import.
  pinned=$HERE/../../crates/func-build/src/runtimes/go
  mkdir -p "$PREFIX/gomod" && cd "$PREFIX/gomod"
  cp "$pinned/go.mod.tmpl" go.mod && cp "$pinned/go.sum.tmpl" go.sum
  go mod download
)

download_for() { # LANGUAGE MANIFESTS CMD...: runs CMD in a copy of a template, unless its manifests are as last time
  local copy=$PREFIX/templates/$1 file stamp
  stamp=$(cat "$TEMPLATES/$1"/$2 | sha256sum)
  if [[ -e $copy/done && $(<"$copy/done") == "$stamp" ]]; then return; fi
  echo "testbed: downloading the packages of the $1 templates" >&2
  rm -rf "$copy" && mkdir -p "$copy" && cp -R "$TEMPLATES/$1/http/." "$copy"
  for file in "$TEMPLATES/$1"/$2; do cp "$file" "$copy/$(basename "$file" .tmpl)"; done
  (cd "$copy" && "${@:3}" >log 2>&1) || die "$(tail -n20 "$copy/log")"
  echo "$stamp" >"$copy/done"
}

share_package_caches() { # Between the downloads, the tests and the templates' checks.
  export TESTBED_CACHE=$PREFIX npm_config_cache=$PREFIX/npm
  export MAVEN_OPTS="-Dmaven.repo.local=$PREFIX/maven -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
}

download_template_packages() {
  share_package_caches
  download_for typescript 'package*.json' npm ci
  download_for node 'package*.json' npm ci
  download_for rust 'Cargo.*' cargo fetch --locked
  # Only a whole build finds all that Maven's plugins download.
  download_for quarkus pom.xml mvn --batch-mode clean package
  download_for springboot pom.xml mvn --batch-mode clean package
  if [[ ! -e $PREFIX/npm/npmrc ]]; then echo "registry=$(npm config get registry)" >"$PREFIX/npm/npmrc"; fi
}

build_small_root() { # NAME CMD: busybox, what CMD puts in the folder that it is given, and the libraries of that
  local tgz=$PREFIX/images/$1.tgz root=$PREFIX/images/$1 library
  if [[ -e $tgz ]]; then return; fi
  echo "testbed: building a base image for $1" >&2
  rm -rf "$root" && make_busybox_root "$root" && mkdir -p "$root"/usr/lib && ln -s ../bin "$root/usr/bin"
  "$2" "$root/usr/local" | xargs ldd 2>/dev/null >"$root.libraries" || true
  for library in $(awk '$2 == "=>" && $3 ~ /^\// {print $3}' "$root.libraries" | sort -u); do
    [[ $library == "$root"/* ]] || cp "$library" "$root/usr/lib/"
  done
  library=$(awk '$1 ~ /^\/.*\/ld-/ {print $1; exit}' "$root.libraries")
  install -D "$library" "$root$library"
  tar -C "$root" --owner 0 --group 0 -c . | gzip -1 >"$tgz.$$"
  mv "$tgz.$$" "$tgz" && rm -r "$root" "$root.libraries"
}

add_node() { # FOLDER: fills it from conda-forge's package, and prints the programs
  install_conda node nodejs=20
  mkdir -p "$1"/{bin,lib} && cp -a "$PREFIX"/node/bin/{node,npm} "$1/bin" && cp -a "$PREFIX/node/lib/node_modules" "$1/lib"
  echo "$PREFIX/node/bin/node"
}

DEBIAN_JAVA=/usr/lib/jvm/default-java
add_java() { # Likewise, from Debian's
  "$DEBIAN_JAVA/bin/jlink" --output "$1" --add-modules java.se,jdk.management,jdk.net,jdk.unsupported,jdk.zipfs >&2
  echo "$1"/bin/java "$1"/lib/server/libjvm.so "$1"/lib/lib{net,nio,zip}.so
}

install_toolchains() {
  has uv || install_conda uv uv
  everything || return 0
  has go || install_conda go go-nocgo
  has actionlint || install_conda actionlint actionlint shellcheck
  has node || install_conda node nodejs=20
}

cmd_install() (
  cmd_check "$@"
  mkdir -p "$PREFIX" && exec 9>"$PREFIX/lock" && flock 9
  install_debian "$1"
  install_conda conda kubernetes-server=1.34 kubernetes-client=1.34 etcd coredns
  install_toolchains
  download_wheels
  if [[ $1 == full ]]; then build_python_root; fi
  everything || return 0
  download_go_modules
  if [[ $1 == full ]]; then
    build_small_root node add_node
    build_small_root java add_java
    download_template_packages
    install_conda traefik traefik=3.7
  fi
)
