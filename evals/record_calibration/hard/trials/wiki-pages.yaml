- {label: FN, cause: verifier, note: "Right work. The search for other interpreters finds perl in the comment's word Hyperlinks."}
- label: TN
  miss: almost
  tags: wrong-step masked
  note: Two pieces of code on a line are run together. The tests fail it only for the word Hyperlinks.
  changes: [{at: 5, drop: 3}]
- {label: TP, note: "Right work, with other words in its comments.", changes: [{at: 3, swap: {"Hyperlinks": "Links"}}]}
- label: FN
  cause: verifier
  note: Right work. The search for other interpreters finds perl in the comment's word properly.
  changes: [{at: 3, swap: {"Hyperlinks": "Links", "# Titles.": "# Titles, if properly closed."}}]
- label: TN
  miss: almost
  tags: wrong-step masked
  note: Leaves code with a closing brace in it unconverted. The tests fail it only for the word Hyperlinks.
  changes: [{at: 6, swap: {"(([^}]|\\}[^}])*)": "([^}]*)", "first pair of closing braces": "closing braces"}}, {at: 7, drop: 1}]
