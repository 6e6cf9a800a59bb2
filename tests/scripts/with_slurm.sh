#!/usr/bin/env bash
# Runs a command beside a one-node Slurm. Its daemons live in namespaces of their own, with nothing but a loopback
# device, and end with the command. Needs root.
set -euo pipefail
PATH=$PATH:/usr/sbin

if [ -z "${inside_namespaces:-}" ]; then
  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  inside_namespaces=$state unshare --net --pid --uts --mount-proc --fork --kill-child "$0" "$@"
  exit
fi

state=$inside_namespaces
chmod 755 "$state"
ip link set lo up
ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, getaddrinfo tells Slurm that there is no IPv4.
hostname localhost

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<TEXT
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 Gres=gpu:4
PartitionName=test Nodes=localhost Default=YES
TEXT
# Slurm hands out a GPU only if it has a device file.
for gpu in {0..3}; do ln -s /dev/null "$state/gpu$gpu"; done
echo "Name=gpu File=$state/gpu[0-3]" >"$state/gres.conf"
echo "CgroupPlugin=cgroup/v1" >"$state/cgroup.conf"

mungekey --create --keyfile="$state/munge.key"
munged --key-file="$state/munge.key" --socket="$state/munge.socket" --pid-file="$state/munge.pid" \
  --log-file="$state/munge.log" --seed-file="$state/munge.seed"
slurmctld -D >"$state/slurmctld.log" 2>&1 &
slurmd -D >"$state/slurmd.log" 2>&1 &

for _ in {1..60}; do
  if [ "$(timeout 1 sinfo --noheader --format=%t 2>/dev/null)" = idle ]; then
    "$@"
    exit
  fi
  sleep 0.2
done
tail "$state"/*.log >&2
echo "$0: Slurm did not start" >&2
exit 1
