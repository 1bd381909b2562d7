#!/bin/bash
set -eu
keep_last=0
while [ $# -gt 1 ]; do
    case $1 in
        --keep-last) keep_last=$2; shift 2 ;;
        *) echo "unknown option $1" >&2; exit 2 ;;
    esac
done
cd "$1"
for name in $(ls | head -n "-$keep_last"); do
    echo $name
    rm -rf $name
done
