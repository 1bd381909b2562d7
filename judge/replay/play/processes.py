"""What runs in a sandbox, read from /proc with nothing but a shell."""

import re
from dataclasses import dataclass

from sandbox.base import Sandbox

_SURVEY = """
echo "self $$"
for table in /proc/net/tcp /proc/net/tcp6; do
  while read -r _ _ _ state _ _ _ _ _ inode _; do [ "$state" = 0A ] && echo "listener $inode"; done <"$table"
done 2>/dev/null
for folder in /proc/[0-9]*; do
  read -r line <"$folder/stat" || continue
  pid=${folder#/proc/} name=${line#*\\(} waits= sockets= raw=
  set -- ${line##*) }
  read -r waits <"$folder/wchan"
  for file in "$folder"/fd/*; do [ -S "$file" ] && sockets=$sockets$(readlink "$file"); done
  [ "$pid" = "$6" ] && case $(stty -a </dev/pts/$(($5 % 256))) in *-icanon*) raw=raw ;; esac
  echo "process $pid $1 $3 $4 $6 ${waits:-0} ${raw:-cooked} ${sockets:-none} ${name%)*}"
done 2>/dev/null
"""
_ROW = re.compile(r"^process (\d+) (\S) (\d+) (\d+) (-?\d+) (\S+) (\w+) (\S+) (.*)$", re.MULTILINE)
_SHELLS = {"bash", "sh", "dash", "ash", "zsh"}
_READING = {"wait_woken", "n_tty_read"}


@dataclass(frozen=True)
class Process:
    pid: int
    group: int
    session: int
    name: str
    in_front: bool  # its group has the terminal
    asleep: bool
    reading: bool  # it reads a line from the terminal, or has set the terminal to pass on single keys
    listening: bool


@dataclass(frozen=True)
class Group:
    """One command or pipeline."""

    members: tuple[Process, ...]

    @property
    def serves(self) -> bool:
        return any(member.listening for member in self.members)

    @property
    def awaits_keys(self) -> bool:
        return all(member.asleep for member in self.members) and any(member.reading for member in self.members)

    @property
    def at_prompt(self) -> bool:
        return self.awaits_keys and len(self.members) == 1 and self.members[0].name in _SHELLS


def survey(sandbox: Sandbox, user: str | None) -> list[Process]:
    """As the agent's user: without ptrace rights, not even root may see what another user's process waits for."""
    output = sandbox.exec(["/bin/sh", "-c", _SURVEY], user=user, cwd="/", timeout_sec=120).output
    listeners = set(re.findall(r"^listener (\d+)$", output, re.MULTILINE))
    rows = _ROW.findall(output)
    own = {session for pid, _, _, session, *_ in rows if f"self {pid}\n" in output}
    return [
        Process(
            int(pid),
            int(group),
            int(session),
            name,
            group == front,
            state in "ST",
            reading=group == front and (mode == "raw" or (waits in _READING and sockets == "none")),
            listening=not listeners.isdisjoint(re.findall(r"\d+", sockets)),
        )
        for pid, state, group, session, front, waits, mode, sockets, name in rows
        if state != "Z" and session not in own
    ]


def groups_of(processes: list[Process]) -> list[Group]:
    return [
        Group(tuple(each for each in processes if each.group == group)) for group in {each.group for each in processes}
    ]


def foreground(processes: list[Process], session: int) -> Group:
    return Group(tuple(each for each in processes if each.session == session and each.in_front))
