#!/bin/bash
wrong=0
while read -r payload crc; do
    got=$(bash /app/crc.sh "$payload")
    [ "$got" = "$crc" ] || { echo "$payload: captured $crc, computed $got"; wrong=$((wrong + 1)); }
done < /app/captures.txt
echo "$wrong wrong"
[ "$wrong" = 0 ]
