# A one-node Slurm that lives in a scratch folder and listens on 127.0.0.1 only.

free_port() {
    local port
    until port=$((20000 + RANDOM % 10000)) && [[ -z $(ss -Htan "sport = :$port") ]]; do :; done
    echo "$port"
}

# wait_until COMMAND...
wait_until() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.1
    done
    echo "gave up waiting for: $*" && tail "$CLUSTER"/*.log && return 1
}

node_is_idle() {
    [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]
}

queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

# start_daemon NAME COMMAND...
start_daemon() {
    "${@:2}" </dev/null >"$CLUSTER/$1.log" 2>&1 3>&- &
    echo $! >>"$CLUSTER/daemons"
}

start_cluster() {
    export CLUSTER SLURM_CONF PATH=$PATH:/usr/sbin
    CLUSTER=$(mktemp -d)
    SLURM_CONF=$CLUSTER/slurm.conf
    chmod 755 "$CLUSTER"
    mkdir "$CLUSTER"/{state,spool}
    cat >"$SLURM_CONF" <<CONF
ClusterName=poolproof
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$CLUSTER/munge.socket
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=tests Nodes=node Default=YES State=UP
CONF
    mungekey --create --keyfile="$CLUSTER/munge.key"
    start_daemon munged munged --foreground --force --socket="$CLUSTER/munge.socket" \
        --key-file="$CLUSTER/munge.key" --pid-file="$CLUSTER/munged.pid" --seed-file="$CLUSTER/seed"
    wait_until test -S "$CLUSTER/munge.socket"
    start_daemon slurmctld slurmctld -D -f "$SLURM_CONF"
    start_daemon slurmd slurmd -D -N node -f "$SLURM_CONF"
    wait_until node_is_idle
}

stop_cluster() {
    local daemon
    scancel --partition=tests && wait_until queue_is_empty
    while read -r daemon; do
        kill "$daemon" && wait "$daemon"
    done < <(tac "$CLUSTER/daemons")
    rm -rf "$CLUSTER"
}
