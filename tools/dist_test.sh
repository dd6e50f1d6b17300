#!/usr/bin/env bash
usage="usage: dist_test.sh CONFIG CHECKPOINT NPROC [options of test.py]"
exec bash "$(dirname "$0")/launch.sh" "${3:?$usage}" test "$1" "$2" "${@:4}"
