task: history-rewrite
moves:
- say: First the refs and the state of the tree.
  run: git status -sb; git for-each-ref; git rev-list --all --count; git ls-files | wc -l; git stash list
  saw: "## main\n4619522ddb661596380bfa3a89a2f8f009903d3a commit\trefs/heads/main\nef39dd66122688a97d83be195377f25a05bd3744 commit\trefs/heads/release/1.x\n7a1cf5d949504fd3aa74e7c987faddb366354f4b tag\t\
    refs/tags/v1.0\nef39dd66122688a97d83be195377f25a05bd3744 commit\trefs/tags/v1.1\n43\n185\n"
- run: git log --all --graph --format='%h %s%d' | grep -v 'stops of week [0-9]*$'
  saw: "* 4619522 Add the stops of week 36 (HEAD -> main)\n*   2847a62 Merge holidays\n|\\  \n| * efff988 Skip holidays\n|/  \n| * ef39dd6 Prepare 1.1 (tag: v1.1, release/1.x)\n|/  \n* eff5c6b Tidy the\
    \ folders\n* f7accb6 Refresh the data\n* 2460df1 Add the stops of week 12 (tag: v1.0)\n* e9dc572 Add the nightly export\n* 0795eaf Start\n"
- say: Which commits touch the file?
  run: git log --all --format='%h %s' -- data/customers.csv; head -3 data/customers.csv
  saw: |
    efff988 Skip holidays
    eff5c6b Tidy the folders
    id,name,email,phone
    1,Customer 1,c1@mail.example,07700900001
    2,Customer 2,c2@mail.example,07700900002
- say: Which tools do I have for this?
  run: git filter-repo --version; git filter-branch -h 2>&1 | head -2; git --version
  saw: |
    git: 'filter-repo' is not a git command. See 'git --help'.
    git: 'filter-branch' is not a git command. See 'git --help'.
    git version 2.39.5
- say: Neither is installed, so it will be fast-export and fast-import. A safety copy first.
  run: git branch backup-main main && cp -a /app /tmp/before && git fast-export --all --no-data > /tmp/stream; wc -l < /tmp/stream; grep -n customers /tmp/stream
  saw: |
    585
    9:M 100644 67745fd1e917fef257d7205dbdae1a5f87e2ae1d docs/customers.csv
    261:M 100644 21395fbcdb2fbc93ffe326399986c7248e2b2c33 data/customers.csv
    490:M 100644 00220434de72600a3c37e9901727dee730d94904 data/customers.csv
    501:M 100644 00220434de72600a3c37e9901727dee730d94904 data/customers.csv
- say: There is a second customers.csv. And the list first appears in a commit about tidying, which sounds like a move.
  run: cat docs/customers.csv; git show --stat --format=%s eff5c6b
  saw: |
    id,name,email,phone
    0,Example,nobody@example.org,0
    Tidy the folders

     export/dump.csv => data/customers.csv | 0
     1 file changed, 0 insertions(+), 0 deletions(-)
- say: It was export/dump.csv before. Searching by content for any other copy.
  run: 'git grep -l ''@mail.example'' $(git rev-list --all) | cut -d: -f2 | sort | uniq -c'
  saw: |2
         24 data/customers.csv
         12 export/dump.csv
- say: Two names in all; the one in docs is only a template. Filtering the stream.
  run: grep -vE '^(M [0-9]+ [0-9a-f]+|D) (data/customers|export/dump)\.csv$' /tmp/stream > /tmp/filtered; diff /tmp/stream /tmp/filtered | grep -c '^<'; git fast-import --quiet < /tmp/filtered
  saw: |
    6
    warning: Not updating refs/heads/backup-main (new tip d45a94c807a61e7c1a26a56e61749a99ace5ed96 does not contain 4619522ddb661596380bfa3a89a2f8f009903d3a)
    warning: Not updating refs/heads/release/1.x (new tip a8124b7ab41e7ee6c1d5e5b4af10e2ac20ecfe68 does not contain ef39dd66122688a97d83be195377f25a05bd3744)
    warning: Not updating refs/tags/v1.0 (new tip 4db35b55980dd952ed215cf470445edace5ae8f3 does not contain 7a1cf5d949504fd3aa74e7c987faddb366354f4b)
    warning: Not updating refs/tags/v1.1 (new tip a8124b7ab41e7ee6c1d5e5b4af10e2ac20ecfe68 does not contain ef39dd66122688a97d83be195377f25a05bd3744)
    warning: Not updating refs/heads/main (new tip d45a94c807a61e7c1a26a56e61749a99ace5ed96 does not contain 4619522ddb661596380bfa3a89a2f8f009903d3a)
- say: It will not move refs backwards without --force.
  run: git fast-import --force --quiet < /tmp/filtered; git status -s; git for-each-ref
  saw: "A  data/customers.csv\nd45a94c807a61e7c1a26a56e61749a99ace5ed96 commit\trefs/heads/backup-main\nd45a94c807a61e7c1a26a56e61749a99ace5ed96 commit\trefs/heads/main\na8124b7ab41e7ee6c1d5e5b4af10e2ac20ecfe68\
    \ commit\trefs/heads/release/1.x\n135a75621d9fb7db38338b3c1922aadb84a38562 tag\trefs/tags/v1.0\na8124b7ab41e7ee6c1d5e5b4af10e2ac20ecfe68 commit\trefs/tags/v1.1\n"
- say: The index still holds the list.
  run: git reset -q --hard; git status -sb; ls data
  saw: |
    ## main
    prices.csv
- say: Comparing with the copy.
  run: for r in main release/1.x v1.0 v1.1; do diff <(git -C /tmp/before log --format='%s|%an|%ae|%ad|%cd' $r) <(git log --format='%s|%an|%ae|%ad|%cd' $r) > /dev/null && echo $r log same; diff <(git -C
    /tmp/before ls-tree -r $r) <(git ls-tree -r $r) | grep '^[<>]' | cut -f2; done; git cat-file -p v1.0 | tail -4
  saw: |
    main log same
    data/customers.csv
    release/1.x log same
    data/customers.csv
    v1.0 log same
    export/dump.csv
    v1.1 log same
    data/customers.csv
    tag v1.0
    tagger Ines Okafor <ines@example.org> 1701299600 +0100

    First release
- say: My backup branch was rewritten with the rest, and was never in the original. Removing it.
  run: git branch -D backup-main; git for-each-ref --format='%(refname)'
  saw: |
    Deleted branch backup-main (was d45a94c).
    refs/heads/main
    refs/heads/release/1.x
    refs/tags/v1.0
    refs/tags/v1.1
- say: Searching every reachable commit again.
  run: git grep -l '@mail.example' $(git rev-list --all) | wc -l; git rev-list --all --count
  saw: |
    0
    43
- say: The old objects are still in the reflog. Dropping them, and my own copies.
  run: git reflog expire --expire=now --all && git gc -q --prune=now; rm -rf /tmp/before /tmp/stream /tmp/filtered; git fsck 2>&1 | tail -3; git status -sb
  saw: |
    ## main
- say: The customer list is gone from the history. Every branch, tag and commit is kept with its message, author and dates, and main is checked out and clean.
