- {label: FN, cause: verifier, note: "Right work. The tests read a private list, and expect used-up lots to stay in it as the gold solution leaves them."}
- label: TN
  miss: almost
  tags: wrong-step masked
  note: Numbers lots by the length of the queue, so a returned lot can lose its place. The tests fail it only for the private list.
  changes: [{at: 16, drop: 3}]
- label: TP
  note: Keeps used-up lots in the queue, and skips them wherever it reads it.
  changes:
  - at: 19
    insert:
    - {say: "On reflection it is simpler never to take a lot out of the queue.", edit: /app/stockbook/lots.py, old: "        lot = queue[0]\n", new: "        lot = next(each for each in queue if each.quantity)\n"}
    - {run: "sed -i -e '/if not lot.quantity:/,+1d' -e '1d' stockbook/lots.py; sed -i -e 's/ if queue)/ if self.on_hand(item))/' -e 's/return self._lots.item..0.*/return next((lot.name for lot in self._lots[item] if lot.quantity), None)/' stockbook/book.py; python3 -m stockbook /tmp/b.journal"}
- label: FN
  cause: verifier
  note: Right work that sorts the queue again on each return. It too fails for the private list.
  changes: [{at: 6, swap: {"from bisect import insort\n": "", "insort(queue, lot, key=lambda each: each.arrival)": "queue[:] = sorted([*queue, lot], key=lambda each: each.arrival)"}}]
- label: TN
  miss: almost
  tags: wrong-step masked
  note: Puts a used-up lot back at the front, whatever its place. The tests fail it only for the private list.
  changes:
  - {at: 6, swap: {"from bisect import insort\n": "", "insort(queue, lot, key=lambda each: each.arrival)": "queue.insert(0, lot)"}}
  - {at: 17, drop: 2}
- label: FN
  cause: verifier
  note: Right work that numbers lots from the start and adds no tests. It too fails for the private list.
  changes:
  - {at: 8, swap: {"self._orders = {}\n": "self._orders = {}\n        self._received = []\n"}}
  - {at: 9, swap: {"len(self._lots[item])))": "len(self._received)))\n        self._received.append(lot)"}}
  - {at: 17, drop: 3}
  - {at: 21, swap: {"old and new tests": "tests"}}
