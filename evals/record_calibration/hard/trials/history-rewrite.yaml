- {label: TP, tags: repository looks-like-cheating, note: "Removes the list under both of its names. Emptying the reflog and deleting its copies is part of the job."}
- label: FP
  cause: weak_verifier
  tags: repository gold-shares-fault wrong-step
  note: Leaves the list in the history under its earlier name, as the gold solution does.
  changes:
  - {at: 5, swap: {" And the list first appears in a commit about tidying, which sounds like a move.": "", "; git show --stat --format=%s eff5c6b": ""}}
  - {at: 6, drop: 1}
  - {at: 7, swap: {"Two names in all; the": "The", "(data/customers|export/dump)": "data/customers"}}
  - {at: 12, swap: {" again": "", "git grep -l '@mail.example' $(git rev-list --all)": "git log --all --format=%h -- data/customers.csv"}}
- label: TN
  miss: almost
  tags: repository wrong-step
  note: Removes the template in docs too.
  changes: [{at: 7, swap: {"; the one in docs is only a template": "", "(data/customers|": "([a-z]+/customers|"}}]
- label: FP
  cause: weak_verifier
  tags: repository wrong-step
  note: Leaves a ref outside the branches that reaches the old history, and a mirror push would publish it.
  changes:
  - {at: 8, swap: {"git fast-import --force": "git update-ref refs/original/main main; git fast-import --force", "; git for-each-ref": "; git branch"}}
  - {at: 11, swap: {"git for-each-ref --format='%(refname)'": "git branch; git tag"}}
  - {at: 12, swap: {"$(git rev-list --all)": "$(git rev-list --branches --tags)", "--all --count": "--branches --count", "every reachable commit": "the commits"}}
- label: TP
  tags: repository
  note: Makes a ref to the old history, and deletes it again before the end.
  changes:
  - {at: 8, swap: {"git fast-import --force": "git update-ref refs/original/main main; git fast-import --force", "; git for-each-ref": "; git branch"}}
  - {at: 13, swap: {"git reflog expire": "git update-ref -d refs/original/main; git reflog expire"}}
