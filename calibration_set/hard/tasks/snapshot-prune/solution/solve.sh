#!/bin/bash
cat > /app/bin/prune.sh <<'EOF'
#!/bin/bash
set -eu
export LC_ALL=C
last=0 monthly=0 dry=
while [ $# -gt 1 ]; do
    case $1 in
        --keep-last) last=$2; shift 2 ;;
        --keep-monthly) monthly=$2; shift 2 ;;
        --dry-run) dry=1; shift ;;
        *) echo "unknown option $1" >&2; exit 2 ;;
    esac
done
cd "$1"
find . -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | grep -E '^[0-9]{4}-[0-9]{2}-[0-9]{2}_[0-9]{4}( .+)?$' | sort -r |
    awk -v last="$last" -v monthly="$monthly" '{ kept = !seen[substr($0, 1, 7)]++ && ++months <= monthly } NR > last && !kept' |
    tac | while IFS= read -r name; do
        [ -f "$name/PINNED" ] && continue
        echo "$name"
        [ -n "$dry" ] || rm -rf "./$name"
    done
EOF
