"""Reads ahead in the record to learn whether the shell's prompt came back after each run of keys."""

from dataclasses import replace

from judge.replay.actions import Move, Type
from judge.replay.compare.command_output import echo_position, screen_lines
from judge.replay.harnesses.tmux import INTERRUPTS


def with_endings(moves: list[Move]) -> list[Move]:
    """Within one task step. Work that ended by itself is waited for; other work gets only its recorded time."""
    moves = list(moves)
    following: tuple[int, Type] | None = None
    screen: list[str] = []  # the view that would show the echo of the following keys
    for at in reversed(range(len(moves))):
        action, window = moves[at].action, moves[at].window_sec
        if not isinstance(action, Type):
            continue
        if action.seen.ending == "finished" or (following and echo_position(screen, following[1].keys) is not None):
            action = replace(action, returns="next")
        elif following is None or following[1].keys in INTERRUPTS or following[1].returns == "never":
            action = replace(action, returns="never")
        else:
            action = replace(action, returns="later")
        if following and following[1].keys in INTERRUPTS and action.returns == "never" and _left_running(action):
            moves[following[0]] = replace(moves[following[0]], action=replace(following[1], interrupts=True))
        if following and action.returns != "never" and action.seen.ending != "finished" and window is not None:
            window += moves[following[0]].window_sec or 0
        moves[at] = replace(moves[at], action=action, window_sec=window)
        screen = screen_lines(action.seen.text) if action.screen and action.seen.text else screen
        following = at, action
    return moves


def _left_running(action: Type) -> bool:
    return action.seen.ending == "running" and action.keys[-1:] in ("", "\n", "\r")
