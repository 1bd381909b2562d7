"""Shell for backends that offer only `exec`, which buffers all output, takes no input and kills nothing."""

import shlex
from collections.abc import Sequence

from sandbox.shell import KILL_TREE, MAX_OUTPUT_BYTES, TERMINAL_SIZE

ANSWER = "rehear-answer:"  # backends mix their own warnings into the output

_HALF = MAX_OUTPUT_BYTES // 2 + 100  # room for the marks

# Runs $dir/program into a file that is cut down whenever it grows large. Answers: timed out or not, the bytes cut,
# the end mark, and the start and the end of the output.
_SUPERVISE = """
exec 2>/dev/null
out=$dir/out cut=0 late=0
: >"$out"
if [ "$BASH_VERSION" ]; then set -m; /bin/sh <"$dir/program" >>"$out" 2>&1 & set +m
else setsid /bin/sh <"$dir/program" >>"$out" 2>&1 & fi
pid=$!
sleep {timeout_sec:f} >/dev/null &
clock=$!
shorten() {{
  size=$(wc -c <"$out")
  [ "$size" -gt {limit} ] || return 0
  kill -s STOP -- "-$pid"
  if ! grep -q '{mark}=[0-9]' "$out" || [ "$1" ]; then
    size=$(wc -c <"$out")
    {{ head -c {half} "$out"; tail -c {half} "$out"; }} >"$dir/short"
    cat "$dir/short" >"$out"
    cut=$((cut + size - {limit}))
  fi
  kill -s CONT -- "-$pid"
}}
while kill -0 $pid && ! grep -q '{mark}=[0-9]' "$out"; do
  kill -0 $clock || {{ late=1; /bin/sh -c {kill_tree} sh $pid; break; }}
  shorten
  sleep 0.03
done
kill $clock
code=$(grep -ao '{mark}=[0-9][0-9]*' "$out")
shorten last
echo "{answer}$late $cut ${{code#*=}} $(head -c $((2 * {limit})) "$out" | base64 | tr -d '\\n')"
rm -rf "$dir"
"""

_RELAY = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(['/bin/sh', '-c', sys.argv[1]])))"
_OPEN_TERMINAL = """
mkfifo "$dir/keys" && : >"$dir/screen" || exit
if command -v script >/dev/null; then set -- env SHELL=/bin/sh script -qefc {inner} /dev/null
elif command -v python3 >/dev/null; then set -- python3 -c {relay} {inner}
else echo "{answer}none"; exit; fi
[ "$BASH_VERSION" ] && set -m
( "$@" <>"$dir/keys" >>"$dir/screen" 2>&1; echo $? >"$dir/code" ) </dev/null >/dev/null 2>&1 &
echo "{answer}open"
"""
_READ_TERMINAL = """
sleep {wait_sec:f} >/dev/null 2>&1 &
while [ "$(wc -c <"$dir/screen")" -le {offset} ] && [ ! -s "$dir/code" ] && kill -0 $! 2>/dev/null; do sleep 0.03; done
kill $! 2>/dev/null
code=$(cat "$dir/code" 2>/dev/null) size=$(($(wc -c <"$dir/screen")))
from=$((size - {offset} > {limit} ? size - {limit} : {offset}))
echo "{answer}$code $size $(tail -c +$((from + 1)) "$dir/screen" | head -c $((size - from)) | base64 | tr -d '\\n')"
"""


def supervise(mark: str, timeout_sec: float) -> str:
    sizes = {"half": _HALF, "limit": 2 * _HALF}
    return _SUPERVISE.format(
        mark=mark, timeout_sec=timeout_sec, kill_tree=shlex.quote(KILL_TREE), answer=ANSWER, **sizes
    )


def open_terminal(argv: Sequence[str]) -> str:
    columns, rows = TERMINAL_SIZE
    inner = f"stty cols {columns} rows {rows}; exec {shlex.join(argv)}"
    return _OPEN_TERMINAL.format(inner=shlex.quote(inner), relay=shlex.quote(_RELAY), answer=ANSWER)


def read_terminal(offset: int, wait_sec: float) -> str:
    return _READ_TERMINAL.format(offset=offset, wait_sec=wait_sec, limit=MAX_OUTPUT_BYTES, answer=ANSWER)
