"""Telling a verifier that the lack of a network stopped from one that ran and failed the submission."""

import re

from judge.verifier.results import Verification

NO_NETWORK = re.compile(
    r"Could not resolve|Temporary failure (?:in name resolution|resolving)|Name or service not known"
    r"|Network is unreachable|EAI_AGAIN|\bENOTFOUND\b|dns error|failed to lookup address|unable to resolve host address"
    r"|bad address '|dial tcp: lookup|UnknownHostException|APIConnectionError|NameResolutionError",
    re.IGNORECASE,
)
LACKS_NETWORK = (
    "needs the network. Under --offline, an allowlist or [downloads] hosts, only HTTP and HTTPS through Rehear's proxy "
    "can reach it. If that is all it needs, run once with -e docker and --refresh-downloads, to store them."
)
_MISSING_TOOL = re.compile(r"(?:command|\S:) not found$|No module named|No matching distribution", re.MULTILINE)
_DOWNLOAD = re.compile(
    r"^[^#\n]*\b(?:curl|wget|uvx|npx|(?:pip3?|apt|apt-get|npm)\b.*\binstall|apk add)\b", re.MULTILINE
)


def lacked_network(result: Verification, script: str) -> bool:
    """For a run whose network Rehear cut. A failed download is harmless when the tests then ran without it."""
    complaints = "\n".join(result.failures.values())
    if NO_NETWORK.search(complaints):
        return True
    download_failed = bool(NO_NETWORK.search(result.output))
    if result.tests:
        return download_failed and bool(_MISSING_TOOL.search(complaints))
    if any((result.rewards or {}).values()):
        return False
    # A quiet download fails without a word, and only the missing tool shows it.
    return download_failed or bool(_DOWNLOAD.search(script) and _MISSING_TOOL.search(result.output))
