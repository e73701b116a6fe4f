#!/bin/bash
# Reports the components of a node that have exited and are not running again. For each, a NUL, then a line with
# its name, the number of its run and whether its pod has first run since the boot, then the end of its log.
#
#   exits.sh BOOT_TIME
set -euo pipefail

booted=$1
kubelet_age=$(ps -o etimes= -C kubelet | head -n 1) || true
if [[ -z $kubelet_age ]]; then
  restarts=$(systemctl show kubelet --property NRestarts --value)
  if ((restarts > 1)); then
    printf '\0kubelet %s new\n' "$restarts"
    journalctl --no-pager --quiet --boot --identifier kubelet --output cat --lines 1000 --since -5s
  fi
  exit
fi

# What ended before this kubelet started may have been put right since.
since=$((EPOCHSECONDS - kubelet_age - 1))
for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
  latest=
  for log in /var/log/pods/kube-system_"$name"-*/"$name"/*.log; do
    [[ -n $latest && ! $log -nt $latest ]] || latest=$log
  done
  # A log exists before its process does, but is empty until then. The kernel cuts names at 15 characters.
  if [[ -s $latest ]] && ! pgrep -x "${name:0:15}" >/dev/null && (($(stat -c %Y "$latest") >= since)); then
    pod=old
    (($(stat -c %Y "${latest%/*/*}") < booted)) || pod=new
    printf '\0%s %s %s\n' "$name" "$(basename "$latest" .log)" "$pod"
    tail -n 1000 "$latest" | cut -d ' ' -f 4-
  fi
done
