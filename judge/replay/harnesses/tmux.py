"""tmux's names for keys."""

import re

_NAMED = {
    "enter": "\r", "tab": "\t", "btab": "\x1b[Z", "space": " ", "bspace": "\x7f", "escape": "\x1b",
    "up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D", "home": "\x1b[1~", "end": "\x1b[4~",
    **dict.fromkeys(("ic", "insert"), "\x1b[2~"), **dict.fromkeys(("dc", "delete"), "\x1b[3~"),
    **dict.fromkeys(("ppage", "pageup", "pgup"), "\x1b[5~"), **dict.fromkeys(("npage", "pagedown", "pgdn"), "\x1b[6~"),
    **{f"f{at}": f"\x1bO{letter}" for at, letter in enumerate("PQRS", 1)},
    **{f"f{at}": f"\x1b[{code}~" for at, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)},
}  # fmt: skip
_MODIFIED = re.compile(r"((?:[CcMm]-|\^)+)(.+)", re.DOTALL)
INTERRUPTS = ("\x03", "\x1a", "\x1c")


def keys_of(argument: str) -> str:
    """What `tmux send-keys` types for one argument: a key if all of it names one, else the text itself."""
    if argument.endswith(";"):  # tmux takes a last semicolon for the end of its own command
        argument = argument[:-2] + ";" if argument.endswith("\\;") else argument[:-1]
    modified = _MODIFIED.fullmatch(argument)
    modifiers, name = (modified[1].upper(), modified[2]) if modified else ("", argument)
    key = _NAMED.get(name.lower(), name if len(name) == 1 else None)
    if key is None:
        return argument
    if ("C" in modifiers or "^" in modifiers) and len(key) == 1 and key.isascii():
        key = "\x7f" if key == "?" else chr(ord(key) & 0x1F)
    return "\x1b" * ("M" in modifiers) + key
