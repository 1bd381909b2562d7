task: snapshot-prune
moves:
- say: Reading what is there.
  run: git log --oneline; find . -type f -not -path './.git/*'
  saw: |
    c1eaca5 Start the pruner
    ./test/run.sh
    ./test/lib.sh
    ./bin/prune.sh
- read: /app/bin/prune.sh
  saw: |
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
- run: cat test/lib.sh test/run.sh
  saw: |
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
- run: bash test/run.sh
  saw: |
    ok test_keep_last
    not ok test_label
    unknown option --keep-monthly
    not ok test_monthly
- say: The loop over `ls` splits labels and would delete things that are not snapshots. Rewriting with arrays.
  write: /app/bin/prune.sh
  text: |
    #!/bin/bash
    set -eu
    export LC_ALL=C
    keep_last=0 keep_monthly=0 dry_run=no
    while [ $# -gt 1 ]; do
        case $1 in
            --keep-last) keep_last=$2; shift 2 ;;
            --keep-monthly) keep_monthly=$2; shift 2 ;;
            --dry-run) dry_run=yes; shift ;;
            *) echo "unknown option $1" >&2; exit 2 ;;
        esac
    done
    cd "$1"

    pattern='^[0-9]{4}-[0-9]{2}-[0-9]{2}_[0-9]{4}( .+)?$'
    snapshots=()
    for name in *; do
        if [[ -d $name && ! -L $name && $name =~ $pattern ]]; then snapshots+=("$name"); fi
    done

    declare -A keep seen
    months=0
    for ((i = ${#snapshots[@]} - 1; i >= 0; i--)); do
        name=${snapshots[i]}
        month=${name:0:7}
        if ((${#snapshots[@]} - i <= keep_last)); then keep[$i]=1; fi
        if [[ -z ${seen[$month]:-} ]]; then
            seen[$month]=1
            ((months++))
            if ((months <= keep_monthly)); then keep[$i]=1; fi
        fi
    done

    for i in "${!snapshots[@]}"; do
        name=${snapshots[i]}
        if [[ -n ${keep[$i]:-} || -f $name/PINNED ]]; then continue; fi
        printf '%s\n' "$name"
        if [[ $dry_run == no ]]; then rm -rf -- "$name"; fi
    done
  saw: ''
- run: bash test/run.sh
  saw: |
    not ok test_keep_last
    not ok test_label
    not ok test_monthly
- say: Worse than before, and the tests do not say why. Tracing one run.
  run: . test/lib.sh; given 2024-01-05_0100 2024-01-06_0100; bash -x bin/prune.sh --keep-last 1 $STORE 2>&1 | tail -6
  saw: |
    + month=2024-01
    + (( 2 - i <= keep_last ))
    + keep[$i]=1
    + [[ -z '' ]]
    + seen[$month]=1
    + (( months++ ))
- say: '`((months++))` is false when months is 0, and set -e ends the script.'
  edit: /app/bin/prune.sh
  old: ((months++))
  new: months=$((months + 1))
  saw: ''
- run: bash test/run.sh
  saw: |
    ok test_keep_last
    ok test_label
    ok test_monthly
- say: While I am here, the helper should say what differed when it fails.
  edit: /app/test/lib.sh
  old: |2
        [ "$1" = "$2" ]
  new: |2
        local got=$1 wanted=$2
        [ "$got" = "$wanted" ] && return 0
        printf 'got:\n%s\nwanted:\n%s\n' "$got" "$wanted" >&2
        return 1
  saw: ''
- say: Tests for the rules that have none.
  edit: /app/test/run.sh
  old: |
    status=0
  new: |
    test_pinned() {
        given 2024-01-05_0100 2024-01-06_0100 2024-01-07_0100
        touch "$STORE/2024-01-05_0100/PINNED"
        prune --keep-last 1 > /dev/null && left 2024-01-05_0100 2024-01-07_0100
    }

    test_dry_run() {
        given 2024-01-05_0100 2024-01-06_0100 notes
        same "$(prune --dry-run)" $'2024-01-05_0100\n2024-01-06_0100' && left 2024-01-05_0100 2024-01-06_0100 notes
    }

    status=0
  saw: ''
- run: bash test/run.sh
  saw: |
    ok test_dry_run
    ok test_keep_last
    ok test_label
    ok test_monthly
    ok test_pinned
- say: An empty folder, and a leading zero in a count.
  run: . test/lib.sh; given; prune --keep-last 2; echo exit $?; given 2024-01-05_0100; prune --keep-last 08; echo exit $?
  saw: |
    exit 0
    /app/bin/prune.sh: line 26: ((: 08: value too great for base (error token is "08")
    2024-01-05_0100
    exit 0
- say: 08 is read as octal, and a snapshot was deleted for it. Forcing base ten.
  run: sed -i 's/\(keep_[a-z]*\)=$2;/\1=$((10#$2));/' bin/prune.sh; . test/lib.sh; given 2024-01-05_0100; prune --keep-last 08; echo exit $?
  saw: |
    exit 0
- run: bash test/run.sh; git status -s
  saw: |
    ok test_dry_run
    ok test_keep_last
    ok test_label
    ok test_monthly
    ok test_pinned
     M bin/prune.sh
     M test/lib.sh
     M test/run.sh
- say: prune.sh now has --keep-monthly and --dry-run, honours PINNED, handles labels and leaves other entries alone. I added tests, and they all pass.
