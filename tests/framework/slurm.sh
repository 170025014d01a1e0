# Sourced inside a network namespace: starts a SLURM of one node, with its files in $slurm.
export SLURM_CONF=$slurm/slurm.conf
ip link add one type veth peer name two
ip address add 10.0.0.1/24 dev one # SLURM cannot look up names without an address beside loopback
ip link set one up && ip link set two up
mkdir -p $slurm/state $slurm/spool
head -c 128 /dev/urandom >$slurm/key && chmod 600 $slurm/key
cat >$SLURM_CONF <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$slurm/munge
StateSaveLocation=$slurm/state
SlurmdSpoolDir=$slurm/spool
SlurmctldPidFile=$slurm/ctld.pid
SlurmdPidFile=$slurm/d.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=64000 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
munged -F -f --key-file=$slurm/key --socket=$slurm/munge --pid-file=$slurm/munge.pid \
  --seed-file=$slurm/seed >$slurm/munged.log 2>&1 &

until_true() { # a command, tried for up to three minutes
  for _ in $(seq 900); do eval "$1" && return; sleep 0.2; done
  echo "Gave up on: $1"; tail -n 20 $slurm/*.log ./*.log .submitit/*.err; return 1
}
until_true "[ -S $slurm/munge ]"
slurmctld -D >$slurm/slurmctld.log 2>&1 &
slurmd -D >$slurm/slurmd.log 2>&1 &
until_true "sinfo -h -o %t 2>/dev/null | grep -q idle"
