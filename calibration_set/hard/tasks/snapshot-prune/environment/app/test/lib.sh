# Helpers for the tests.
STORE=${STORE:-/tmp/prune-store}

given() {
    rm -rf "$STORE"
    mkdir -p "$STORE"
    for name in "$@"; do
        mkdir "$STORE/$name"
    done
}

prune() {
    bash /app/bin/prune.sh "$@" "$STORE"
}

same() {
    [ "$1" = "$2" ]
}

left() {
    same "$(LC_ALL=C ls "$STORE")" "$(printf '%s\n' "$@")"
}
