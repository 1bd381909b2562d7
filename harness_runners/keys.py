"""Where each vendor's key is found, and keeping keys out of what is stored or shown."""

import os
import re

from harness_runners.base import HarnessError

KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "openai": ("OPENAI_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}
WITHOUT_A_KEY = (
    "With no key, you or your coding agent can judge with `rehear seat` or `rehear mcp`; -m rules needs no model."
)
_SECRET_VARIABLE = re.compile(r"(^|_)(KEY|TOKEN|SECRET|PASSWORD)$")
_SHORTEST_SECRET = 8  # local servers take placeholders such as "none", which are ordinary words
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+(?=@)")
_MASKED_KEY = re.compile(r"[\w-]{1,16}\*{4,}[\w-]+")  # OpenAI quotes both ends of a wrong key


def key_variable(vendor: str) -> str | None:
    """The name of the variable that holds this vendor's key, if one does."""
    return next((name for name in KEY_VARIABLES[vendor] if os.environ.get(name, "").strip()), None)


def require_key(vendor: str) -> str:
    variable = key_variable(vendor)
    if variable is None:
        raise HarnessError(f"No key for {vendor}/ models. Set {KEY_VARIABLES[vendor][0]}. {WITHOUT_A_KEY}")
    key = os.environ[variable].strip()
    if not (key.isascii() and key.isprintable()):
        raise HarnessError(f"{variable} holds a line break or a character that no key has. Set it to the key alone.")
    return key


def without_keys(message: str) -> str:
    """An error message with the host's secrets taken out. Servers and HTTP libraries quote them."""
    secrets = {value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            message = message.replace(secret, "[redacted]")
    return _MASKED_KEY.sub("[redacted]", _URL_CREDENTIALS.sub("[redacted]", message))
