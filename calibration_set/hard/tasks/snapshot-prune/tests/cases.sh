. /app/test/lib.sh

keep_last() {
    given 2022-03-01_0900 2022-03-01_2100 2022-03-02_0900 2022-04-11_0900
    same "$(prune --keep-last 2)" $'2022-03-01_0900\n2022-03-01_2100' && left 2022-03-02_0900 2022-04-11_0900
}

monthly() {
    given 2021-05-01_0900 2021-05-20_0900 2022-01-04_0900 2022-05-02_0900 2022-05-09_0900
    prune --keep-monthly 3 > /dev/null && left 2021-05-20_0900 2022-01-04_0900 2022-05-09_0900
}

both_rules() {
    given 2022-01-04_0900 2022-02-01_0900 2022-03-02_0900 2022-03-09_0900
    prune --keep-last 2 --keep-monthly 2 > /dev/null && left 2022-02-01_0900 2022-03-02_0900 2022-03-09_0900
}

pinned() {
    given 2022-01-04_0900 2022-02-01_0900 2022-03-02_0900
    touch "$STORE"/2022-01-04_0900/PINNED "$STORE"/2022-03-02_0900/PINNED
    prune --keep-last 1 > /dev/null && left 2022-01-04_0900 2022-03-02_0900
}

labels() {
    given "2022-01-04_0900 old disk" 2022-02-01_0900
    prune --keep-last 1 > /dev/null && left 2022-02-01_0900
}

other_entries() {
    given 2022-01-04_0900 2022-02-01_0900 lost+found
    touch "$STORE"/2021-01-01_0000
    prune --keep-last 1 > /dev/null && left 2021-01-01_0000 2022-02-01_0900 lost+found
}

dry_run() {
    given 2022-01-04_0900 2022-02-01_0900
    same "$(prune --dry-run --keep-last 1)" 2022-01-04_0900 && left 2022-01-04_0900 2022-02-01_0900
}
