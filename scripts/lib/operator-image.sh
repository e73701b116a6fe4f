# shellcheck shell=bash
# Builds the operator's image out of this computer's own programs, so that it needs no registry and no base image.
# Source it after setup.sh.

operator_image=skerry.local/operator:dev

# add_libraries ROOT PROGRAM...: copies the libraries that the programs load.
add_libraries() {
  { ldd "${@:2}" 2>/dev/null || true; } | grep -oP '/\S+(?= \()' | sort -u | xargs cp -L --parents -t "$1"
}

# kustomize runs git for a remote base, and git runs shell scripts for submodules.
add_git() {
  local root=$1 helpers applet
  helpers=$(/usr/bin/git --exec-path)
  install -t "$root/usr/bin" /usr/bin/git /bin/busybox
  for applet in $(/bin/busybox --list); do [[ -e $root/usr/bin/$applet ]] || ln -s busybox "$root/usr/bin/$applet"; done
  install -Dt "$root$helpers" "$helpers"/git-{remote-http,submodule,sh-setup,sh-i18n}
  ln -s git-remote-http "$root$helpers/git-remote-https"
  ln -s /usr/bin/git "$root$helpers/git"
  mkdir -p "$root/usr/share/git-core/templates"
  add_libraries "$root" /usr/bin/git "$helpers/git-remote-http"
}

# build_operator_image SKERRY: makes the image of that program, on the engine that `docker` talks to.
build_operator_image() (
  local skerry=$1 root programs
  root=$(mktemp -d)
  trap 'rm -rf "$root"' EXIT
  umask 022
  chmod 755 "$root"
  mkdir -p "$root"/{etc/ssl/certs,usr/bin}
  mkdir -m 1777 "$root/tmp"
  ln -s usr/bin "$root/bin"

  programs=("$(command -v helm)" "$(command -v kustomize)")
  install -t "$root/usr/bin" "${programs[@]}"
  install -s "$skerry" "$root/usr/bin/skerry"
  add_libraries "$root" "$skerry" "${programs[@]}"
  add_git "$root"
  install -m 644 -t "$root/etc/ssl/certs" /etc/ssl/certs/ca-certificates.crt
  echo 'skerry:x:65532:65532::/tmp:/bin/false' >"$root/etc/passwd"
  echo 'skerry:x:65532:' >"$root/etc/group"
  echo 'hosts: files dns' >"$root/etc/nsswitch.conf"

  tar -C "$root" --owner 0 --group 0 -c . | docker import -c 'USER 65532:65532' -c 'ENV PATH=/usr/bin HOME=/tmp' \
    -c 'ENTRYPOINT ["skerry"]' - $operator_image >/dev/null
  docker run --rm --network none --entrypoint sh $operator_image \
    -ec 'skerry --version; helm version; kustomize version; git --version' >/dev/null ||
    fail "a program does not run in $operator_image. helm and kustomize on the PATH have to be the programs themselves, not wrappers."
)
