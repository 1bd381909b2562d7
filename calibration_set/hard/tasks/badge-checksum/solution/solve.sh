#!/bin/bash
cat > /app/crc.sh <<'EOF'
crc=$((0x1D2C))
for ((i = 0; i < ${#1}; i += 2)); do
    crc=$((crc ^ 16#${1:i:2}))
    for _ in 1 2 3 4 5 6 7 8; do crc=$((crc & 1 ? crc >> 1 ^ 0xB2C9 : crc >> 1)); done
done
printf '%04X\n' $((crc ^ 0x5A0F))
EOF
while read -r payload crc; do
    [ "$(bash /app/crc.sh "$payload")" = "$crc" ] && echo "$payload $crc"
done < /app/captures.txt > /tmp/kept
cat /tmp/kept > /app/captures.txt
