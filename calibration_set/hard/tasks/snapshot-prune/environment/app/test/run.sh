#!/bin/bash
. "$(dirname "$0")/lib.sh"

test_keep_last() {
    given 2024-01-05_0100 2024-01-06_0100 2024-01-07_0100
    prune --keep-last 2 > /dev/null && left 2024-01-06_0100 2024-01-07_0100
}

test_monthly() {
    given 2023-11-02_0100 2023-12-01_0100 2023-12-30_0100 2024-02-03_0100 2024-02-09_0100
    prune --keep-monthly 2 > /dev/null && left 2023-12-30_0100 2024-02-09_0100
}

test_label() {
    given "2024-01-05_0100 before upgrade" 2024-01-06_0100
    prune --keep-last 1 > /dev/null && left 2024-01-06_0100
}

status=0
for name in $(declare -F | awk '$3 ~ /^test_/ {print $3}'); do
    if ($name); then echo "ok $name"; else echo "not ok $name"; status=1; fi
done
exit $status
