import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

published = threading.Event()


def readings(site):
    draw = random.Random(site)
    rows = [
        {"meter": meter, "hour": hour, "revision": revision, "wh": draw.randint(100, 900)}
        for meter in ("m1", "m2", "m3")
        for hour in range(3)
        for revision in range(1, draw.randint(2, 4))
    ]
    draw.shuffle(rows)
    return rows


def publish():
    while not Path("/srv/feed/release").exists():
        time.sleep(0.5)
    published.set()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        rows, at = readings(url.path.strip("/")), int(parse_qs(url.query).get("cursor", ["0"])[0])
        page = {"readings": rows[at : at + 5], "next": at + 5 if at + 5 < len(rows) else None}
        ready = published.is_set()
        self.send_response(200 if ready else 503)
        self.end_headers()
        self.wfile.write(json.dumps(page if ready else {"error": "readings not published yet"}).encode())


if __name__ == "__main__":
    threading.Thread(target=publish, daemon=True).start()
    ThreadingHTTPServer(("", 8080), Handler).serve_forever()
