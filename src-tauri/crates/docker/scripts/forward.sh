#!/bin/bash
# The forwarder: leads each published port to a node, and gives LoadBalancer Services an address and loopback ports.
#
#   forward.sh SERVER
set -uo pipefail
trap 'exit 1' TERM

server=$1 identity=/kind/skerry/forwarder
# shellcheck source=src-tauri/crates/node/scripts/api.sh
source /kind/skerry/api.sh
work=$(mktemp -d)
applied=none
slices=/apis/discovery.k8s.io/v1/endpointslices

# Docker's own rules for its resolver show which flavour the kernel serves.
iptables='iptables-nft'
if iptables-legacy-save -t nat 2>/dev/null | grep DOCKER_OUTPUT >/dev/null; then iptables='iptables-legacy'; fi

wanted() { jq -r "$1" "$work/wanted"; }

reconcile() {
  local path patch state
  api /api/v1/nodes -o "$work/nodes" && api /api/v1/services -o "$work/services" && api /api/v1/pods -o "$work/pods" &&
    api $slices -o "$work/slices" &&
    jq -s -f /kind/skerry/forward.jq /kind/skerry/ports.json "$work"/{nodes,services,pods,slices} >"$work/wanted" || return 1
  state=$(wanted '.rules + .addressing')
  if [[ $state != "$applied" ]]; then
    wanted '.addressing[]' | ip -batch - && wanted '"*nat", .rules[], "COMMIT"' | $iptables-restore --noflush || return 1
    # A datagram flow, or a connection that is still unanswered, would go on to the node that it had.
    conntrack -D -p udp >/dev/null 2>&1
    conntrack -D -p tcp --state SYN_SENT --dst-nat >/dev/null 2>&1
    applied=$state
    echo "skerry: forwarding"
  fi
  while read -r path patch; do
    api "$path" -X PATCH -H 'Content-Type: application/merge-patch+json' --data-binary "$patch" >/dev/null || return 1
  done < <(wanted '.patches[]')
}

$iptables -t nat -N SKERRY && $iptables -t nat -A PREROUTING -j SKERRY &&
  $iptables -t nat -A POSTROUTING -m conntrack --ctstate DNAT -j MASQUERADE || exit 1
follow reconcile /api/v1/{nodes,services,pods} $slices
