# shellcheck shell=bash
# Installs what scripts/run and scripts/test lack, saying what, first. Source it from the project's root.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/skerry/tools
PATH=$tools/bin:$HOME/.cargo/bin:$PATH:/usr/sbin:/sbin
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
  [[ $OSTYPE == darwin* ]] || install_packages "building Skerry" gcc libc6-dev pkg-config curl ca-certificates
  has cargo && return
  say "installing Rust with rustup, into ~/.cargo"
  curl --proto =https -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2
}

need_desktop() {
  [[ $OSTYPE == darwin* ]] ||
    install_packages "the window" libwebkit2gtk-4.1-dev libayatana-appindicator3-dev librsvg2-dev libgtk-3-dev
  has npm && node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2019 ? 1 : 0)' && return
  if has micromamba; then
    say "installing Node.js into $tools"
    micromamba create -qy -p "$tools" -c conda-forge nodejs=22 >&2
  elif has brew; then
    say "installing Node.js with Homebrew"
    brew install node >&2
  else
    fail "building the window needs Node.js 20.19 or later: https://nodejs.org/en/download"
  fi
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
  install_packages "the sealed engine" iptables iproute2 mmdebstrap
  scripts/sealed true
  export DOCKER_HOST=unix:///run/$SEALED_NAME/docker.sock
}

# need_offline_image VERSION
need_offline_image() {
  local version=$1
  has_image "skerry.local/node:v$version" && return
  say "building the offline node image skerry.local/node:v$version, which takes about two minutes"
  install_packages "the offline node image" mmdebstrap
  need_micromamba "the offline node image"
  as_root scripts/build-node-image "$version" >/dev/null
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
