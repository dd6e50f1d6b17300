#!/usr/bin/env bash
usage="usage: dist_train.sh CONFIG NPROC [options of train.py]"
exec bash "$(dirname "$0")/launch.sh" "${2:?$usage}" train "$1" "${@:3}"
