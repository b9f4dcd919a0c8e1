#!/bin/sh
# form-cluster.sh HOST:PORT...: joins the nodes into a cluster with one replica for each master, unless
# they are one already, and waits until it serves. A password comes from REDISCLI_AUTH.
set -eu

reports() {
  redis-cli -h "${1%:*}" -p "${1##*:}" cluster info | tr -d '\r' | grep -qx "$2"
}

if reports "$1" cluster_known_nodes:1; then
  redis-cli --cluster create "$@" --cluster-replicas 1 --cluster-yes
fi

seconds_left=60
for node in "$@"; do
  until reports "$node" cluster_state:ok; do
    if [ $((seconds_left -= 1)) -lt 0 ]; then
      echo "$node is not part of a working cluster." >&2
      exit 1
    fi
    sleep 1
  done
done
