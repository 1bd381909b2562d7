task: wiki-pages
moves:
- say: Looking at the samples.
  run: sed --version | head -1; tail -n +1 pages/*
  saw: |
    sed (GNU sed) 4.9
    ==> pages/backups.wiki <==
    = Backups =
    The job runs '''every night''' and ''never'' on the standby. It's Ola's job to check it.
    == Restoring with {{restore.sh}} ==
    See [[https://wiki.example/restore|the long guide]] or [[https://status.example]].
    Run {{test [[ -d /srv ]] && echo ''}} first, and '''don't''' skip it.
    {{{
    == not a title ==
    name=''; [[ -z $name ]] && echo '''empty'''
    }}}
    a == b is not a title, and neither is the next line.
    == lopsided =

    ==> pages/oncall.wiki <==
    === Who to ring ===
    ''First'' the duty desk, ''then'' '''Sam''' or '''Noor'''.
    Use {{awk '{print $1}' rota}} or {{grep '' rota}} and then {{cut -d'|' -f2}}, as in [[rota|this week's rota]] & [[old|last week's]].
    ==== Notes ====
    ===== too deep =====
- say: A first pass with plain substitutions, to see what is hard.
  write: /app/convert.sed
  text: |
    /^\{\{\{$/,/^\}\}\}$/ {
      s/^(\{\{\{|\}\}\})$/```/
      b
    }
    s/^==== (.*) ====$/#### \1/
    s/^=== (.*) ===$/### \1/
    s/^== (.*) ==$/## \1/
    s/^= (.*) =$/# \1/
    s/\{\{([^}]*)\}\}/`\1`/g
    s/'''([^']*)'''/**\1**/g
    s/''([^']*)''/*\1*/g
    s/\[\[([^]|]*)\|([^]]*)\]\]/[\2](\1)/g
    s/\[\[([^]]*)\]\]/<\1>/g
  saw: ''
- run: for p in pages/*; do sed -E -f convert.sed $p; done
  saw: |
    # Backups
    The job runs **every night** and *never* on the standby. It's Ola's job to check it.
    ## Restoring with `restore.sh`
    See [the long guide](https://wiki.example/restore) or <https://status.example>.
    Run `test < -d /srv > && echo *` first, and *'don't''' skip it.
    ```
    == not a title ==
    name=''; [[ -z $name ]] && echo '''empty'''
    ```
    a == b is not a title, and neither is the next line.
    == lopsided =
    ### Who to ring
    *First* the duty desk, *then* **Sam** or **Noor**.
    Use {{awk '{print $1}' rota}} or `grep '' rota` and then `cut -d'|' -f2`, as in [this week's rota](rota) & [last week's](old).
    #### Notes
    ===== too deep =====
- say: 'As feared: text inside code is converted, a brace in code stops the match, and so does an apostrophe in bold. I''ll scan each line from left to right behind a marker.'
  write: /app/convert.sed
  text: |
    # Fenced blocks pass through.
    /^\{\{\{$/,/^\}\}\}$/ {
      s/^(\{\{\{|\}\}\})$/```/
      b
    }

    # Titles.
    s/^==== (.*) ====$/#### \1/
    s/^=== (.*) ===$/### \1/
    s/^== (.*) ==$/## \1/
    s/^= (.*) =$/# \1/

    # A newline marks how far the line has been read.
    s/^/\n/
    :scan
    # Code.
    s/\n\{\{(.*)\}\}/`\1`\n/
    t scan
    # Hyperlinks, with and without text.
    s/\n\[\[([^]|]*)\|([^]]*)\]\]/[\2](\1)\n/
    t scan
    s/\n\[\[([^]]*)\]\]/<\1>\n/
    t scan
    # Bold before italic, since it has the longer marker.
    s/\n'''(([^']|'[^'])+)'''/**\1**\n/
    t scan
    s/\n''(([^']|'[^'])+)''/*\1*\n/
    t scan
    s/\n(.)/\1\n/
    t scan
    s/\n//
  saw: ''
- run: sed -E -f convert.sed pages/backups.wiki
  saw: |
    # Backups
    The job runs **every night** and *never* on the standby. It's Ola's job to check it.
    ## Restoring with `restore.sh`
    See [the long guide](https://wiki.example/restore) or <https://status.example>.
    Run `test [[ -d /srv ]] && echo ''` first, and **don't** skip it.
    ```
    == not a title ==
    name=''; [[ -z $name ]] && echo '''empty'''
    ```
    a == b is not a title, and neither is the next line.
    == lopsided =
- say: That page is right. The other one.
  run: sed -E -f convert.sed pages/oncall.wiki
  saw: |
    ### Who to ring
    *First* the duty desk, *then* **Sam** or **Noor**.
    Use `awk '{print $1}' rota}} or {{grep '' rota}} and then {{cut -d'|' -f2`, as in [this week's rota](rota) & [last week's](old).
    #### Notes
    ===== too deep =====
- say: The code rule is greedy. It must stop at the first pair of closing braces.
  edit: /app/convert.sed
  old: s/\n\{\{(.*)\}\}/
  new: s/\n\{\{(([^}]|\}[^}])*)\}\}/
  saw: ''
- run: sed -E -f convert.sed pages/oncall.wiki
  saw: |
    ### Who to ring
    *First* the duty desk, *then* **Sam** or **Noor**.
    Use `awk '{print $1}' rota` or `grep '' rota` and then `cut -d'|' -f2`, as in [this week's rota](rota) & [last week's](old).
    #### Notes
    ===== too deep =====
- say: 'Some harder input: empty lines, two blocks, accents, backslashes and unclosed markers.'
  run: "cat > /tmp/edge.wiki <<'EOF'\n\n{{{\n}}}\n''\xE9'' & \\1 '''a''' b '''c'''\n{{{\n[[x]]\n}}}\n== ''T'' [[u]] ==\nan ''unclosed one and [[another\n= a = b =\nEOF\nsed -E -f convert.sed /tmp/edge.wiki\n"
  saw: "\n```\n```\n*\xE9* & \\1 **a** b **c**\n```\n[[x]]\n```\n## *T* <u>\nan ''unclosed one and [[another\n# a = b\n"
- say: Is a long line slow?
  run: for i in $(seq 300); do printf "word ''it'' "; done > /tmp/long.wiki; echo >> /tmp/long.wiki; timeout 60 sed -E -f convert.sed /tmp/long.wiki | wc -c
  saw: |
    3001
- say: /app/convert.sed converts titles, emphasis, links and code in sed alone. It scans each line from left to right, so nothing inside code is touched.
