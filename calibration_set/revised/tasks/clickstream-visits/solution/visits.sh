#!/bin/bash
sort -k2,2 -k1,1n | awk -v gap="$1" '
    $3 == "/ping" { next }
    { if (!($2 in seen) || $1 - seen[$2] > gap) visits[$2]++; seen[$2] = $1 }
    END {
        printf "{"
        for (user in visits) { printf "%s\"%s\": %d", comma, user, visits[user]; comma = ", " }
        print "}"
    }'
