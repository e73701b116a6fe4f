#!/bin/bash
# Runs before the kubelet, which reports the whole host as its capacity. Reserving the rest leaves the node's size.
#
#   reserve.sh SIZE_FILE KUBELET_CONFIG
set -euo pipefail

size=$1 config=$2
[[ -e $size ]] || exit 0
cores=$(grep -c ^processor /proc/cpuinfo)
read -r _ kibibytes _ < <(grep ^MemTotal: /proc/meminfo)
jq --slurpfile size "$size" --argjson cores "$cores" --argjson kibibytes "$kibibytes" '
  $size[0] as {$millicores, $bytes}
  | if $millicores then .systemReserved.cpu = "\([$cores * 1000 - $millicores, 0] | max)m" else . end
  | if $bytes then .systemReserved.memory = "\([$kibibytes * 1024 - $bytes, 0] | max)" else . end' "$config" >"$config.part"
mv "$config.part" "$config"
