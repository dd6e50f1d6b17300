#!/usr/bin/env bash
# Slurm starts one task on each of NNODES nodes, and each task starts NPROC processes.
# SRUN_ARGS goes to srun, as in SRUN_ARGS="--partition=gpu --gpus-per-node=8".
set -euo pipefail
: "${2:?usage: slurm_train.sh CONFIG NPROC [options of train.py]}"
export NNODES=${NNODES:-${SLURM_JOB_NUM_NODES:-1}}
read -ra srun_args <<<"${SRUN_ARGS:-}"
# shellcheck disable=SC2016  # The task's shell expands these.
exec srun --nodes="$NNODES" --ntasks-per-node=1 --kill-on-bad-exit=1 "${srun_args[@]}" bash -c '
  export NODE_RANK=$SLURM_NODEID
  export MASTER_ADDR=$(scontrol show hostnames "$SLURM_STEP_NODELIST" | head -n 1)
  exec bash "$@"' task "$(dirname "$0")/dist_train.sh" "$@"
