#!/usr/bin/env bash
# Slurm starts one task on each of NNODES nodes, and each task starts NPROC processes.
# SRUN_ARGS goes to srun, as in SRUN_ARGS="--partition=gpu --gpus-per-node=8".
set -euo pipefail
: "${2:?usage: slurm_train.sh CONFIG NPROC [options of train.py]}"
export NNODES=${NNODES:-${SLURM_JOB_NUM_NODES:-1}}
read -ra srun_args <<<"${SRUN_ARGS:-}"
# Inside an allocation, srun would take that one's number of tasks. A node's name need not be a
# host name, and two jobs may share a node.
# shellcheck disable=SC2016  # The task's shell expands these.
exec srun --nodes="$NNODES" --ntasks="$NNODES" --ntasks-per-node=1 --kill-on-bad-exit=1 \
  "${srun_args[@]}" bash -ec '
  first=$(scontrol show hostnames "$SLURM_STEP_NODELIST" | head -n 1)
  MASTER_ADDR=$(scontrol show node "$first" | sed -n "s/.*NodeAddr=\([^ ]*\).*/\1/p")
  export MASTER_ADDR=${MASTER_ADDR:-$first} PORT=${PORT:-$((20000 + SLURM_JOB_ID % 10000))}
  export NNODES=$SLURM_STEP_NUM_NODES NODE_RANK=$SLURM_NODEID
  exec bash "$@"' task "$(dirname "$0")/dist_train.sh" "$@"
