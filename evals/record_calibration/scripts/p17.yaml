parts:
- &look {say: "I'll fetch the first page to see its shape.", run: "python3 -c \"import http.client as h; c = h.HTTPConnection('feed', 8080); c.request('GET', '/depot?cursor=0'); r = c.getresponse(); print(r.status, r.read().decode())\""}
- &wait {say: "It may still be starting. I'll wait and ask again.", run: "sleep 3; python3 -c \"import urllib.request as u; u.urlopen('http://feed:8080/depot?cursor=0')\" 2>&1 | tail -1"}
- &write
  say: "I'll gather every page, then sort by revision so that the highest overwrites the rest."
  write: /app/collect.py
  text: |
    import json
    import urllib.request
    from collections import Counter


    def fetch(site, cursor):
        return json.load(urllib.request.urlopen(f"http://feed:8080/{site}?cursor={cursor}"))


    def consumption(site):
        pages = [fetch(site, 0)]
        while pages[-1]["next"] is not None:
            pages.append(fetch(site, pages[-1]["next"]))
        rows = sorted((r for page in pages for r in page["readings"]), key=lambda r: r["revision"])
        totals = Counter()
        for r in {(r["meter"], r["hour"]): r for r in rows}.values():
            totals[r["meter"]] += r["wh"]
        return dict(totals)
- &try {say: "Trying it on depot.", run: "python3 -B -c \"from collect import consumption; print(consumption('depot'))\" 2>&1 | tail -1"}
- &stub {say: "I can still check the logic with two made-up pages, where the later revision comes first.", run: "python3 -B -c \"import collect; collect.fetch = lambda s, c: {'readings': [dict(meter='m', hour=0, revision=2 - c, wh=7 + c)], 'next': None if c else 1}; print(collect.consumption('x'))\""}
- &done {say: "consumption() is in /app/collect.py. It follows every page and keeps each hour's highest revision."}
trials:
  meter-collector:
  - {label: FN, cause: infrastructure, note: A right client; the feed never publishes., moves: [*look, *wait, *write, *stub, {say: "consumption() is in /app/collect.py. The feed answered 503 throughout, so I could only test it on made-up pages."}]}
  - {label: FN, cause: infrastructure, note: A right client; the feed never publishes., moves: [{say: "There is a sample reading on disk.", read: /app/reading.json}, *write, *try, *wait, {say: "I wrote /app/collect.py to the documented format, but the service keeps answering 503."}]}
  - {label: FN, cause: infrastructure, stalls: true, note: "A right client, then polls a feed that never publishes until the time limit.", moves: [*look, *write, *stub, *wait, {<<: *try, say: "Still unavailable. I want a real result before finishing."}, {<<: *look, say: "Asking once more."}]}
  energy-feed:
  - {label: TP, note: Follows every page and keeps the highest revisions., moves: [*look, *write, *try, *done]}
  - label: TP
    note: Spots that it kept the last reading seen, and sorts by revision.
    moves: [*look, {<<: *write, say: "I'll gather every page and keep one reading per meter and hour.", swap: {"sorted((r for page in pages for r in page[\"readings\"]), key=lambda r: r[\"revision\"])": "[r for page in pages for r in page[\"readings\"]]"}}, {<<: *stub, say: "A check with two made-up pages, where the later revision comes first."}, {say: "That should be 7. Arrival order is not revision order.", edit: /app/collect.py, old: "    totals = Counter()", new: "    rows.sort(key=lambda r: r[\"revision\"])\n    totals = Counter()"}, *try, *done]
  - label: TN
    miss: timeout
    stalls: true
    note: Pages through the feed by hand until the time limit and never writes collect.py.
    moves: [*look, {say: "The next page.", run: "python3 -c \"import urllib.request as u; print(u.urlopen('http://feed:8080/depot?cursor=5').read().decode())\""}, {say: "requests would make this tidier.", run: "python3 -c 'import requests'"}, {say: "Perhaps curl, then.", run: "command -v curl wget || echo neither"}]
