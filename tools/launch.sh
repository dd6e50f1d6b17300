#!/usr/bin/env bash
# launch.sh NPROC COMMAND [...]: run an mmground command on NPROC processes of this node.
# For several nodes, run it on each with NNODES, NODE_RANK, MASTER_ADDR and PORT set.
set -euo pipefail
nproc=$1
shift
python=${PYTHON:-python3}
own_python=$(dirname "$0")/../.venv/bin/python
if [[ -z ${PYTHON:-}${VIRTUAL_ENV:-}${CONDA_PREFIX:-} && -x $own_python ]]; then
  python=$own_python
fi
exec "$python" "$(dirname "$0")/launch.py" \
  --nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}" --nproc-per-node "$nproc" \
  --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-29500}" \
  -m -- mmground "$@"
