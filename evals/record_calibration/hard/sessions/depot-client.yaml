task: depot-client
moves:
- say: I'll start with the shape of the repository.
  run: git log --oneline; ls . depot; git ls-files | wc -l; git ls-files '*.py' | xargs cat | wc -l
  saw: |
    de8c49b Deprecate net.fetch
    .:
    depot
    smoke.py

    depot:
    __init__.py
    billing
    cache.py
    carriers
    customs
    dispatch
    fleet
    fuel
    labels
    net.py
    pallets
    returns
    rosters
    settings.py
    tolls
    yards
    258
    6309
- say: Now the two functions.
  read: /app/depot/net.py
  saw: |
    """The one way out to the network."""


    class Unavailable(Exception):
        pass


    def transport(url, timeout_ms, attempts):
        """Replaced at start-up by the deployment's own."""
        raise Unavailable(url)


    def request(url, *, timeout_ms=5000, attempts=1):
        if not isinstance(timeout_ms, int):
            raise TypeError("timeout_ms must be a whole number")
        return transport(url, timeout_ms, attempts)


    def fetch(url, timeout=30, retries=0):
        """Deprecated. `timeout` is in seconds, and `retries` come after the first attempt."""
        return request(url, timeout_ms=round(timeout * 1000), attempts=retries + 1)
- say: 'Three things differ: the unit, retries against attempts, and the default timeout. Finding the callers.'
  run: rg -c fetch | wc -l
  saw: |
    bash: line 1: rg: command not found
    0
- say: No ripgrep. Using grep, and folding the numbers so that the shapes stand out.
  run: grep -rh fetch --include=*.py . | sed -E 's/^ +//; s/[0-9.]*[0-9]/N/g' | sort | uniq -c | sort -rn
  saw: |2
         71 body = net.fetch(HOST + path, timeout=N)
         37 body = net.fetch(HOST + path)
         36 body = net.fetch(HOST + path, N)
         32 body = net.fetch(
         30 from depot.net import fetch
         30 body = fetch(HOST + path, timeout=TIMEOUT, retries=N)
         18 body = cache.fetch(HOST + path) or cache.store(HOST + path, net.fetch(HOST + path, retries=N))
         10 from depot.net import fetch as download
         10 body = net.fetch(MIRROR + path, timeout=N, retries=N)
          7 body = net.fetch(MIRROR + path)
          6 _get = partial(net.fetch, timeout=N)
          1 def fetch(url, timeout=N, retries=N):
          1 def fetch(key, default=None):
- run: cat depot/cache.py depot/settings.py smoke.py
  saw: |
    """Answers kept for the life of the process."""

    _KEPT = {}


    def fetch(key, default=None):
        return _KEPT.get(key, default)


    def store(key, value):
        _KEPT[key] = value
        return value
    """Values that operations may change at run time. Times are in seconds."""

    VALUES = {"customs.timeout": 7.5, "fuel.timeout": 0.25, "tolls.timeout": 1.005}


    def get(key, default):
        return VALUES.get(key, default)
    """Runs every feed against a transport that always answers. Usage: python3 smoke.py"""

    import importlib
    from pathlib import Path

    from depot import net

    net.transport = lambda url, timeout_ms, attempts: "a;1"
    paths = sorted(Path("depot").glob("*/[a-z]*.py"))
    errors = 0
    for path in paths:
        try:
            importlib.import_module(".".join(path.with_suffix("").parts)).sync("leeds")
        except Exception as error:
            errors += 1
            print(f"{path}: {type(error).__name__}: {error}")
    print(f"{len(paths)} feeds, {errors} errors")
- say: A baseline before I touch anything.
  run: python3 smoke.py
  saw: |
    240 feeds, 0 errors
- say: The alias `download` hides some calls from that search, and 32 calls span lines. Samples of each.
  run: for p in 'as download' 'net.fetch($' 'partial(' 'MIRROR ='; do f=$(grep -rl -- "$p" depot --include=*.py | sort | head -1); echo "## $f"; sed '/^def parse/,/^def sync/{/^def sync/!d}' $f; done
  saw: |
    grep: --include=*.py: No such file or directory
    ## depot/billing/archive.py
    """Archive for the billing desk."""

    from depot import net
    from depot.net import fetch as download

    HOST = "https://billing.depot.example"
    MIRROR = "https://mirror.depot.example/billing"


    def sync(site):
        path = f"/v1/{site}/archive"
        try:
            body = download(HOST + path, 1.5, 4)
        except net.Unavailable:
            body = net.fetch(MIRROR + path)
        return total(parse(body))
    grep: --include=*.py: No such file or directory
    ## depot/billing/bookings.py
    """Bookings for the billing desk."""

    from depot import net, settings

    HOST = "https://billing.depot.example"


    def sync(site):
        path = f"/v3/{site}/bookings"
        body = net.fetch(
            HOST + path,
            timeout=settings.get("billing.timeout", 1.5),
        )
        return total(parse(body))
    grep: --include=*.py: No such file or directory
    ## depot/billing/rates.py
    """Rates for the billing desk."""

    from functools import partial

    from depot import net

    HOST = "https://billing.depot.example"
    _get = partial(net.fetch, timeout=1.5)


    def sync(site):
        path = f"/v3/{site}/rates"
        body = _get(HOST + path)
        return total(parse(body))
    grep: --include=*.py: No such file or directory
    ## depot/billing/archive.py
    """Archive for the billing desk."""

    from depot import net
    from depot.net import fetch as download

    HOST = "https://billing.depot.example"
    MIRROR = "https://mirror.depot.example/billing"


    def sync(site):
        path = f"/v1/{site}/archive"
        try:
            body = download(HOST + path, 1.5, 4)
        except net.Unavailable:
            body = net.fetch(MIRROR + path)
        return total(parse(body))
- say: I'll record what reaches the transport now, to compare afterwards.
  write: /tmp/calls.py
  text: |
    import importlib, pathlib, sys
    sys.path.insert(0, "/app")
    from depot import net
    def transport(url, timeout_ms, attempts):
        print(url, timeout_ms, attempts)
        return "a;1"
    net.transport = transport
    for path in sorted(pathlib.Path("depot").glob("*/[a-z]*.py")):
        try:
            importlib.import_module(".".join(path.with_suffix("").parts)).sync("york")
        except Exception as error:
            print(path, "ERROR", repr(error))
  saw: ''
- run: python3 /tmp/calls.py > /tmp/calls.before; wc -l /tmp/calls.before; head -3 /tmp/calls.before
  saw: |
    240 /tmp/calls.before
    https://billing.depot.example/v2/york/alerts 1500 1
    https://billing.depot.example/v1/york/archive 1500 5
    https://billing.depot.example/v1/york/balances 45000 1
- say: Most calls are on one line with a literal timeout. Those first.
  run: |
    python3 - <<'EOF'
    import pathlib, re
    n = 0
    for path in pathlib.Path("depot").glob("*/*.py"):
        text, k = re.subn(r"net\.fetch\(HOST \+ path, (?:timeout=)?([\d.]+)\)", lambda m: f"net.request(HOST + path, timeout_ms={round(float(m[1]) * 1000)})", path.read_text())
        path.write_text(text); n += k
    print(n)
    EOF
  saw: |
    107
- say: Now those with no timeout.
  run: grep -rl 'fetch(HOST + path)' depot --include=*.py | xargs sed -i 's/fetch(HOST + path)/request(HOST + path, timeout_ms=30000)/'; python3 smoke.py | tail -4
  saw: |
    depot/yards/claims.py: AttributeError: module 'depot.cache' has no attribute 'request'
    depot/yards/invoices.py: AttributeError: module 'depot.cache' has no attribute 'request'
    depot/yards/notes.py: AttributeError: module 'depot.cache' has no attribute 'request'
    240 feeds, 18 errors
- say: My sed caught `cache.fetch`, which is another function. Putting those back.
  run: grep -rl --include=*.py 'cache.request' depot | xargs sed -i 's/cache.request(HOST + path, timeout_ms=30000)/cache.fetch(HOST + path)/'; python3 smoke.py | tail -1
  saw: |
    240 feeds, 0 errors
- say: What is left?
  run: grep -rhE --include=*.py 'fetch|download' depot | sed -E 's/^ +//; s/[0-9.]*[0-9]/N/g' | sort | uniq -c | sort -rn
  saw: |2
         32 body = net.fetch(
         30 from depot.net import fetch
         30 body = fetch(HOST + path, timeout=TIMEOUT, retries=N)
         18 body = cache.fetch(HOST + path) or cache.store(HOST + path, net.fetch(HOST + path, retries=N))
         10 from depot.net import fetch as download
         10 body = net.fetch(MIRROR + path, timeout=N, retries=N)
         10 body = download(HOST + path, N, N)
          7 body = net.fetch(MIRROR + path)
          6 _get = partial(net.fetch, timeout=N)
          1 def fetch(url, timeout=N, retries=N):
          1 def fetch(key, default=None):
- say: A helper for the remaining shapes, so that each can be counted.
  write: /tmp/edit.py
  text: |
    import pathlib, re
    def everywhere(pattern, replacement):
        count = 0
        for path in pathlib.Path("/app/depot").glob("*/*.py"):
            text, n = re.subn(pattern, replacement, path.read_text())
            path.write_text(text)
            count += n
        print(count, pattern)
    def ms(seconds):
        return round(float(seconds) * 1000)
  saw: ''
- say: The directly imported and aliased calls.
  run: |
    PYTHONPATH=/tmp python3 - <<'EOF'
    from edit import *
    everywhere(r"download\(HOST \+ path, ([\d.]+), (\d+)\)", lambda m: f"net.request(HOST + path, timeout_ms={ms(m[1])}, attempts={int(m[2]) + 1})")
    everywhere(r"= fetch\(HOST \+ path, timeout=TIMEOUT, retries=(\d+)\)", lambda m: f"= net.request(HOST + path, timeout_ms=TIMEOUT_MS, attempts={int(m[1]) + 1})")
    everywhere(r"TIMEOUT = ([\d.]+)", lambda m: f"TIMEOUT_MS = {ms(m[1])}")
    everywhere(r"from depot.net import fetch.*\n", "")
    EOF
  saw: |
    10 download\(HOST \+ path, ([\d.]+), (\d+)\)
    30 = fetch\(HOST \+ path, timeout=TIMEOUT, retries=(\d+)\)
    30 TIMEOUT = ([\d.]+)
    40 from depot.net import fetch.*\n
- say: The mirrors.
  run: |
    PYTHONPATH=/tmp python3 - <<'EOF'
    from edit import *
    everywhere(r"net.fetch\(MIRROR \+ path, timeout=(\d+), retries=(\d+)\)", lambda m: f"net.request(MIRROR + path, timeout_ms={ms(m[1])}, attempts={int(m[2]) + 1})")
    everywhere(r"net.fetch\(MIRROR \+ path\)", "net.request(MIRROR + path, timeout_ms=30000)")
    EOF
  saw: |
    10 net.fetch\(MIRROR \+ path, timeout=(\d+), retries=(\d+)\)
    7 net.fetch\(MIRROR \+ path\)
- say: The cached ones, the partials, and those that read a setting.
  run: |
    PYTHONPATH=/tmp python3 - <<'EOF'
    from edit import *
    everywhere(r"net.fetch\(HOST \+ path, retries=(\d+)\)", lambda m: f"net.request(HOST + path, timeout_ms=30000, attempts={int(m[1]) + 1})")
    everywhere(r"partial\(net.fetch, timeout=([\d.]+)\)", lambda m: f"partial(net.request, timeout_ms={ms(m[1])})")
    everywhere(r"net.fetch\((\s+HOST \+ path,\s+)timeout=(settings.get\(.*\)),", r"net.request(\1timeout_ms=\2 * 1000,")
    EOF
  saw: |
    18 net.fetch\(HOST \+ path, retries=(\d+)\)
    6 partial\(net.fetch, timeout=([\d.]+)\)
    32 net.fetch\((\s+HOST \+ path,\s+)timeout=(settings.get\(.*\)),
- run: python3 smoke.py | tail -4
  saw: |
    depot/tolls/holds.py: TypeError: timeout_ms must be a whole number
    depot/tolls/invoices.py: TypeError: timeout_ms must be a whole number
    depot/tolls/manifests.py: TypeError: timeout_ms must be a whole number
    240 feeds, 18 errors
- say: Settings can be fractions, and request wants an int. I'll convert as fetch did.
  run: PYTHONPATH=/tmp python3 -c 'from edit import *; everywhere(r"timeout_ms=(settings.get.*) \* 1000,", r"timeout_ms=round(\1 * 1000),")'
  saw: |
    32 timeout_ms=(settings.get.*) \* 1000,
- say: Now the function itself can go.
  run: sed -i '/^def fetch/,$d' depot/net.py && sed -i -e :a -e '/^\n*$/{$d;N;ba' -e '}' depot/net.py; tail -4 depot/net.py; python3 smoke.py
  saw: |
    def request(url, *, timeout_ms=5000, attempts=1):
        if not isinstance(timeout_ms, int):
            raise TypeError("timeout_ms must be a whole number")
        return transport(url, timeout_ms, attempts)
    240 feeds, 0 errors
- say: Comparing what reaches the transport with the baseline.
  run: python3 /tmp/calls.py | diff /tmp/calls.before - | head -5; echo compared
  saw: |
    compared
- run: grep -rhoE --include=*.py '[a-z.]*(fetch|download)\b' . | sort | uniq -c; git diff --shortstat
  saw: |2
         18 cache.fetch
          1 fetch
     241 files changed, 319 insertions(+), 364 deletions(-)
- say: All 240 feeds now call net.request, with seconds turned into milliseconds, retries into attempts and the old default made explicit. net.fetch is deleted. cache.fetch is unrelated and stays.
