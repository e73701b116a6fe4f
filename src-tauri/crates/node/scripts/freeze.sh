#!/bin/bash
# Freezes a node's pods, its kubelet and containerd, prints a line, and thaws them once its input ends.
# It has to be sent a line every few seconds, so that no cluster stays frozen when Skerry is suspended or cut off.
set -euo pipefail
trap '' PIPE

if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
  hierarchy=/sys/fs/cgroup control=cgroup.freeze frozen=1 thawed=0 state=cgroup.events when_frozen='frozen 1'
else
  hierarchy=/sys/fs/cgroup/freezer/ control=freezer.state frozen=FROZEN thawed=THAWED state=freezer.state when_frozen=FROZEN
fi
groups=()

# shellcheck disable=SC2317 # the trap calls it
thaw() {
  local group
  for group in "${groups[@]}"; do echo "$thawed" >"$group/$control" || true; done
  pkill -CONT -x 'kubelet|containerd' || true
  # After a long freeze the node controller would take every node for lost, unless the kubelets report first.
  ((SECONDS < 20)) || sleep 3
  pkill -CONT -x kube-controller || true
}
trap thaw EXIT

pkill -STOP -x 'kubelet|containerd|kube-controller' || true
mapfile -t groups < <(find $hierarchy -maxdepth 3 -type d -name '*kubepods*' -prune)
if ((${#groups[@]} == 0)) && pgrep -f '^[^ ]*containerd-shim' >/dev/null; then
  echo "The cgroup of the node's pods is not below $hierarchy." >&2
  exit 1
fi
for group in "${groups[@]}"; do
  # Under cgroup v1, a process that was busy is only frozen by a later request.
  until echo $frozen >"$group/$control" && grep -qx "$when_frozen" "$group/$state"; do
    ((SECONDS < 20)) || { echo "A process in $group cannot be frozen." >&2; exit 1; }
    sleep 0.01
  done
done
echo frozen

while read -rt 30 line; do [[ $line != thaw ]] || exit 0; done
echo "The node was thawed before its data had been copied." >&2
exit 1
