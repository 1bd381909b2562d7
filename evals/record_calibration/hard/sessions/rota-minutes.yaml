task: rota-minutes
moves:
- say: Let me see the export.
  run: wc -l export.csv; head -8 export.csv
  saw: |
    627 export.csv
    shift,revision,employee,date,start,end,status
    S1353,r2,moreau,2025-02-28,02:55,10:55,approved
    S1310,r1,kaur,2025-02-20,00:45,06:40,approved
    S1169,r1,farkas,2025-02-01,11:25,21:25,ok
    S1011,r1,abara,2025-02-18,15:35,23:35,ok
    S1171,r1,ekwueme,2025-02-27,04:35,10:35,ok
    S1294,r1,novak,2025-02-08,01:15,08:45,approved
    S1175,r1,novak,2025-02-11,13:15,17:15,ok
- say: Which awk is this?
  run: awk --version || awk -W version
  saw: |
    awk: not an option: --version
    mawk 1.3.4 20200120
    Copyright 2008-2019,2020, Thomas E. Dickey
    Copyright 1991-1996,2014, Michael D. Brennan

    random-funcs:       srandom/random
    regex-funcs:        internal
    compiled limits:
    sprintf buffer      8192
    maximum-integer     2147483647
- say: mawk, so no asort or gensub. Checking the values in each column.
  run: cut -d, -f7 export.csv | sort | uniq -c
  saw: |2
         22 VOID
          6 Void
        183 approved
        377 ok
          1 status
         38 void
- run: awk -F, '$7 == "void"' export.csv | wc -l
  saw: |
    0
- say: 38 rows say void, yet none compares equal. Something is hiding at the end of the line.
  run: head -2 export.csv | od -c | tail -5
  saw: |
    0000040   r   t   ,   e   n   d   ,   s   t   a   t   u   s  \r  \n   S
    0000060   1   3   5   3   ,   r   2   ,   m   o   r   e   a   u   ,   2
    0000100   0   2   5   -   0   2   -   2   8   ,   0   2   :   5   5   ,
    0000120   1   0   :   5   5   ,   a   p   p   r   o   v   e   d  \r  \n
    0000140
- say: CRLF. Other oddities?
  run: tr -d '\r' < export.csv | awk -F, 'NR>1 {nf[NF]++; if ($5 == $6) same++; if ($6 < $5) night++} END {for (n in nf) print n, "fields:", nf[n]; print same+0, "zero-length,", night, "overnight"}'
  saw: |
    7 fields: 626
    0 zero-length, 158 overnight
- run: cut -d, -f1,2 export.csv | sort | uniq -d | wc -l; cut -d, -f2 export.csv | sort | uniq -c
  saw: |
    0
        420 r1
          2 r10
          2 r11
        117 r2
         47 r3
         15 r4
         15 r5
          2 r6
          2 r7
          2 r8
          2 r9
          1 revision
- say: No shift has two rows of one revision. A first version.
  write: /app/minutes.sh
  text: |
    #!/bin/bash
    set -euo pipefail
    tr -d '\r' < "$1" | awk -F, '
    function clock(t,  p) { split(t, p, ":"); return p[1] * 60 + p[2] }
    NR == 1 || NF < 7 { next }
    {
        rev = substr($2, 2)
        if (!($1 in best) || rev > best[$1]) { best[$1] = rev; row[$1] = $0 }
    }
    END {
        for (id in row) {
            split(row[id], f, ",")
            if (tolower(f[7]) == "void") continue
            span = clock(f[6]) - clock(f[5])
            if (span < 0) span += 1440
            if (span > 360) span -= 30
            total[f[3]] += span
        }
        for (who in total) print who "," total[who]
    }' | LC_ALL=C sort -t, -k1,1
  saw: ''
- run: bash minutes.sh export.csv
  saw: |
    abara,11190
    bell,10210
    chen,9495
    dufour,8935
    ekwueme,11540
    farkas,12985
    gill,6100
    haddad,9765
    ito,11550
    jansen,9680
    kaur,7465
    lindqvist,9790
    moreau,9850
    novak,9405
- say: A second opinion from a different pipeline.
  write: /tmp/other.sh
  text: |
    tail -n +2 "$1" | tr -d '\r' | sort -t, -k1,1 -k2.2,2nr | sort -t, -k1,1 -su | grep -vi ',void$' |
    while IFS=, read -r _ _ who _ a b _; do
        m=$(( (10#${b%:*} * 60 + 10#${b#*:} - 10#${a%:*} * 60 - 10#${a#*:} + 1440) % 1440 ))
        echo "$who $(( m > 360 ? m - 30 : m ))"
    done | awk '{t[$1] += $2} END {for (w in t) print w "," t[w]}' | sort
  saw: ''
- run: diff <(bash minutes.sh export.csv) <(bash /tmp/other.sh export.csv) && echo same
  saw: |
    2c2
    < bell,10210
    ---
    > bell,10445
    4c4
    < dufour,8935
    ---
    > dufour,9290
- say: Two people differ. Whose are the shifts with many revisions?
  run: grep -E ',r(9|10|11),' export.csv | tr -d '\r' | sort
  saw: |
    S1296,r10,bell,2025-02-14,14:00,00:00,approved
    S1296,r11,bell,2025-02-14,07:00,17:00,ok
    S1296,r9,bell,2025-02-14,03:45,09:50,ok
    S1338,r10,dufour,2025-02-14,18:50,02:50,ok
    S1338,r11,dufour,2025-02-14,03:30,09:25,ok
    S1338,r9,dufour,2025-02-14,12:05,20:05,VOID
- run: awk 'BEGIN { a = substr("r10", 2); b = substr("r9", 2); print (a > b), (a + 0 > b + 0) }'
  saw: |
    0 1
- say: substr gives a string, so r9 beats r10 in my script. Forcing a number.
  edit: /app/minutes.sh
  old: substr($2, 2)
  new: substr($2, 2) + 0
  saw: ''
- run: diff <(bash minutes.sh export.csv) <(bash /tmp/other.sh export.csv) && echo same
  saw: |
    same
- say: 'Edges: exactly six hours, a void that was undone, and a file with only a header.'
  run: printf 'h\nA,r1,x,d,08:00,14:00,ok\nB,r1,y,d,09:00,10:00,Void\nB,r2,y,d,23:00,01:00,ok\nC,r1,z,d,09:00,10:00,VOID\n' > /tmp/e.csv; bash minutes.sh /tmp/e.csv; head -1 export.csv > /tmp/h.csv; bash
    minutes.sh /tmp/h.csv; echo exit $?
  saw: |
    x,360
    y,120
    exit 0
- say: /app/minutes.sh is ready. It copes with the export's CRLF line ends, takes each shift's highest revision, and applies the overnight and break rules.
