#!/bin/bash
# Keeps the link between the nodes pointed at their pods. The kubelet of the hub rewrites the file, which lists SLOT=ADDRESS.
#
#   peers.sh FILE
set -uo pipefail

everyone=00:00:00:00:00:00

link() {
  local peer hardware address
  bridge fdb show dev nodes | while read -r hardware _ address _; do
    [[ "$1 " == *"=$address "* ]] || bridge fdb delete "$hardware" dev nodes dst "$address"
  done
  for peer in $1; do
    printf 'fdb replace 02:53:4b:00:00:%02x dev nodes dst %s\n' "${peer%=*}" "${peer#*=}"
    printf 'fdb append %s dev nodes dst %s\n' $everyone "${peer#*=}"
  done | bridge -batch -
}

# Under cgroup v1, a node that shuts down while it starts a pod leaves that frozen, and could then never end.
thaw() {
  local state
  find /sys/fs/cgroup/freezer/ -mindepth 2 -name freezer.state | while read -r state; do echo THAWED >"$state"; done
  exit
}
trap thaw TERM

# Reading from a pipe that nothing writes to is a pause that starts no process.
exec 8<> <(:)
known=
while :; do
  read -r peers <"$1"
  if [[ ${peers-} != "$known" ]] && link "$peers"; then known=$peers; fi
  read -rt 0.2 -u 8 _
done
