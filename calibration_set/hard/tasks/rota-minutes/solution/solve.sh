#!/bin/bash
cat > /app/minutes.sh <<'EOF'
#!/bin/bash
tail -n +2 "$1" | tr -d '\r' | LC_ALL=C sort -t, -k1,1 -k2,2r | awk -F, '
    function minute(time) { return substr(time, 1, 2) * 60 + substr(time, 4, 2) }
    seen[$1]++ || tolower($7) == "void" { next }
    { span = (minute($6) - minute($5) + 1440) % 1440; paid[$3] += span > 360 ? span - 30 : span }
    END { for (name in paid) print name "," paid[name] }' | LC_ALL=C sort
EOF
