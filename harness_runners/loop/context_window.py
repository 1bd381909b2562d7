"""How full a conversation is. Some servers drop the start of one that is too long, and say nothing."""

from harness_runners.budget import Usage

_CHARS_PER_TOKEN = 3.5
_MOST_KEPT_FOR_A_REPLY = 8000


class ContextWindow:
    """With no size given, it is never full: the server is trusted to say when it is."""

    def __init__(self, tokens: int | None) -> None:
        self.tokens = tokens
        self.used = 0

    def add(self, *texts: str) -> None:
        self.used += round(sum(map(len, texts)) / _CHARS_PER_TOKEN)

    def count(self, usage: Usage) -> None:
        """A server may leave cached tokens out of its count, so a count below the estimate is not believed."""
        self.used = max(self.used, usage.input_tokens) + usage.output_tokens

    @property
    def is_full(self) -> bool:
        return self.tokens is not None and self.used > self.tokens - min(self.tokens // 8, _MOST_KEPT_FOR_A_REPLY)
