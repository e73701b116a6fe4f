# shellcheck shell=bash
# Installs what scripts/run and scripts/test lack, saying what, first. Source it from the project's root.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/skerry/tools
PATH=$tools/bin:$tools/node/bin:$HOME/.cargo/bin:$PATH:/usr/sbin:/sbin
# shellcheck disable=SC2034 # for the scripts that source this
offline_version=1.34.3

say() { printf 'skerry: %s\n' "$*" >&2; }
fail() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null; }
as_root() { if ((EUID == 0)); then "$@"; else sudo --preserve-env env "PATH=$PATH" "$@"; fi; }

# install_packages PURPOSE NAME...: the names are Debian's and Ubuntu's.
install_packages() {
  local purpose=$1 missing=() name
  shift
  if ! has apt-get; then
    say "not a Debian or Ubuntu system; $purpose needs the equivalents of: $*"
    return
  fi
  for name; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  say "installing for $purpose: ${missing[*]}"
  as_root apt-get -qq update >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qqy install --no-install-recommends "${missing[@]}" >/dev/null
}

need_micromamba() {
  has micromamba || fail "$1 needs micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

need_rust() {
  [[ $OSTYPE != linux* ]] || install_packages "building Skerry" gcc libc6-dev pkg-config curl ca-certificates
  local wanted have
  wanted=$(sed -n 's/^rust-version = "1\.\(.*\)"/\1/p' Cargo.toml)
  have=$(rustc --version 2>/dev/null | cut -d . -f 2) || true
  ((${have:-0} < wanted)) || return 0
  say "installing Rust 1.$wanted with rustup"
  has rustup || curl --proto =https -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain "1.$wanted" >&2
  rustup toolchain install "1.$wanted" >&2
  export RUSTUP_TOOLCHAIN=1.$wanted
}

need_desktop() {
  [[ $OSTYPE != linux* ]] ||
    install_packages "the window" libwebkit2gtk-4.1-dev libayatana-appindicator3-dev librsvg2-dev libgtk-3-dev
  # The versions that Vite supports.
  has npm && node -e 'const [a, b] = process.versions.node.split("."); process.exit(+(a == 20 ? b < 19 : a * 100 + +b < 2212))' && return
  say "installing Node.js 22 into $tools/node"
  if has micromamba; then
    micromamba create -qy -p "$tools/node" -c conda-forge nodejs=22 >&2
    return
  fi
  local releases=https://nodejs.org/dist/latest-v22.x platform archive
  platform=$(uname -sm | tr 'A-Z ' a-z- | sed 's/x86_64/x64/; s/aarch64/arm64/')
  archive=$(curl -fsS $releases/SHASUMS256.txt | grep -o "node-.*-$platform.tar.gz") ||
    fail "could not download Node.js. Install version 22.12 or later, and try again."
  mkdir -p "$tools/node"
  curl -fsS "$releases/$archive" | tar -xz -C "$tools/node" --strip-components 1
}

engine_answers() { docker version >/dev/null 2>&1; }
has_image() { docker image inspect "$1" >/dev/null 2>&1; }

registry_answers() {
  if has docker && docker manifest inspect kindest/node:v1.34.11 >/dev/null 2>&1; then return; fi
  curl -sI -m 10 -o /dev/null https://docker.io
}

# Starts the sealed engine called $SEALED_NAME, and points the docker CLI at it.
start_sealed_engine() {
  [[ $OSTYPE == linux* ]] || fail "the sealed engine needs Linux"
  has dockerd || install_packages "the sealed engine" docker.io
  has docker || install_packages "the sealed engine" docker-cli
  install_packages "the sealed engine" iptables iproute2 mmdebstrap debian-archive-keyring
  scripts/sealed true
  export DOCKER_HOST=unix:///run/$SEALED_NAME/docker.sock
}

# on_desktop COMMAND...: runs it beside the sealed engine, with a display and a session bus of its own.
on_desktop() { scripts/sealed xvfb-run -a -s '-screen 0 1400x900x24' dbus-run-session -- "$@"; }

# debian_tree ARGUMENT...: runs mmdebstrap, which ignores this computer's apt settings. A package cache may rely on one.
debian_tree() {
  local expiry=true
  eval "$(apt-config shell expiry Acquire::Check-Valid-Until/b)"
  mmdebstrap --quiet --mode=root --aptopt="Acquire::Check-Valid-Until \"$expiry\"" --dpkgopt=force-unsafe-io "$@"
}

# A digest of what the offline node image is made from, by which an outdated one is told.
image_recipe() { find scripts/build-node-image scripts/node-image -type f | LC_ALL=C sort | xargs cat | sha256sum | cut -c -12; }

# need_offline_image VERSION
need_offline_image() {
  local version=$1 built_from
  built_from=$(docker image inspect -f '{{index .Config.Labels "skerry.dev/recipe"}}' "skerry.local/node:v$version" 2>/dev/null) || true
  [[ $built_from != "$(image_recipe)" ]] || return 0
  say "building the offline node image skerry.local/node:v$version, which takes about two minutes"
  install_packages "the offline node image" mmdebstrap debian-archive-keyring
  need_micromamba "the offline node image"
  as_root scripts/build-node-image "$version" >/dev/null
}

# need_program NAME PACKAGE: takes it from conda-forge.
need_program() {
  has "$1" && return
  need_micromamba "$1"
  say "installing $1 into $tools/$1"
  [[ -x $tools/$1/bin/$1 ]] || micromamba create -qy -p "$tools/$1" -c conda-forge "$2" >&2
  mkdir -p "$tools/bin"
  ln -sf "$tools/$1/bin/$1" "$tools/bin/$1"
}

# What tests/fake-hub runs. One package has both of Kubernetes' programs.
need_control_plane() {
  need_program etcd etcd
  need_program kube-apiserver "kubernetes-server=$offline_version"
  has kube-controller-manager || ln -s "$tools/kube-apiserver/bin/kube-controller-manager" "$tools/bin"
}

# need_kubectl IMAGE: takes it from a node image, so that its version fits.
need_kubectl() {
  has kubectl && return
  say "copying kubectl from $1 into $tools/bin"
  local container
  container=$(docker create "$1")
  mkdir -p "$tools/bin"
  docker cp "$container:/usr/bin/kubectl" "$tools/bin/kubectl" >&2
  docker rm -v "$container" >/dev/null
}
