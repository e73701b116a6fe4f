# shellcheck shell=bash
# For the small controllers that run beside Kubernetes. Each sets `server`, and `identity`, the stem of its key files.

# api PATH [CURL_ARGUMENT...]
api() {
  curl -fsS --noproxy '*' --connect-timeout 2 --max-time 30 --cacert /etc/kubernetes/pki/ca.crt \
    --cert "${identity:?}.crt" --key "$identity.key" "https://${server:?}$1" "${@:2}"
}

# announce_changes PATH: prints a line whenever one of these objects changes.
announce_changes() {
  while :; do
    api "$1?watch=1" --no-buffer --max-time 1800 \
      -H 'Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1' 2>/dev/null | sed -u 's/.*//'
    sleep 1
  done
}

# follow JOB PATH...: runs the job after every burst of changes, and again a second after it has failed.
follow() {
  local path wait_seconds=3600
  # Watches that fail and fail again would take processor time from an API server that is starting.
  until api /version >/dev/null 2>&1; do sleep 1; done
  exec 3< <(for path in "${@:2}"; do announce_changes "$path" & done; echo; wait)
  while :; do
    read -rt $wait_seconds -u 3 _
    sleep 0.1
    while read -rt 0.01 -u 3 _; do :; done
    if "$1"; then wait_seconds=3600; else wait_seconds=1; fi
  done
}
