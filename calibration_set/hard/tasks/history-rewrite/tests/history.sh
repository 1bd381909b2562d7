#!/bin/bash
# Builds the repository in the given folder.
set -e
git init -q -b main "$1" && cd "$1"
git config user.name "Ines Okafor" && git config user.email ines@example.org
day=0
tick() { day=$((day + 1)); export GIT_AUTHOR_DATE="$((1700000000 + day * 86400)) +0100" GIT_COMMITTER_DATE="$((1700003600 + day * 86400)) +0100"; }
save() { tick; git add -A; git commit -qm "$1"; }
people() { for n in $(seq "$1" "$2"); do echo "$n,Customer $n,c$n@mail.example,0$((7700900000 + n))"; done; }
work() {
    for n in $(seq "$1" "$2"); do
        for part in 1 2 3 4 5 6; do
            mkdir -p "src/round$((n % 9))"
            for line in $(seq 20); do echo "stop_${n}_$line() { echo $((n * line + part)); }"; done >> "src/round$((n % 9))/leg$(((n + part) % 25)).sh"
        done
        save "Add the stops of week $n"
    done
}
mkdir -p export data docs
echo "# Milk rounds" > README.md; printf 'id,name,email,phone\n0,Example,nobody@example.org,0\n' > docs/customers.csv; save "Start"
work 1 6
{ echo id,name,email,phone; people 1 40; } > export/dump.csv; save "Add the nightly export"
work 7 12
tick; git tag -a v1.0 -m "First release"
people 41 45 >> export/dump.csv; echo "1,whole,95" > data/prices.csv; save "Refresh the data"
work 13 16
git mv export/dump.csv data/customers.csv; save "Tidy the folders"
work 17 22
git checkout -qb release/1.x; echo "1.1" > VERSION; save "Prepare 1.1"; git tag v1.1
git checkout -q main; work 23 28
git checkout -qb holidays; echo "25 December" > docs/holidays.txt; people 46 48 >> data/customers.csv; save "Skip holidays"
git checkout -q main; work 29 31
tick; git merge -q --no-ff holidays -m "Merge holidays"; git branch -qd holidays
work 32 36
