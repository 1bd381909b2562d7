"""What a user can set for one model."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from string import Template

from harness_runners.base import HarnessError


@dataclass(frozen=True)
class ModelOptions:
    """None leaves the choice to Rehear or to the vendor. Vendors check the words for efforts and tiers."""

    reasoning_effort: str | None = None
    max_output_tokens: int | None = None
    service_tier: str | None = None
    context_tokens: int | None = None
    base_model: str | None = None  # the listed model behind a name of the user's own, such as an Azure deployment
    headers: Mapping[str, str] = field(default_factory=dict)

    def filled_headers(self) -> dict[str, str]:
        """With each ${NAME} taken from the environment, so that no secret need be written in a file."""
        filled = {}
        for name, written in self.headers.items():
            try:
                value = Template(written).substitute(os.environ).strip()
            except KeyError as error:
                raise HarnessError(f"The header {name} needs the variable {error.args[0]}. Set it.") from None
            except ValueError:
                raise HarnessError(
                    f"The header {name} holds a lone $. Write $$, or ${{NAME}} for a variable."
                ) from None
            if not (value.isascii() and value.isprintable()):
                raise HarnessError(f"The header {name} holds a line break or a character outside ASCII. Remove it.")
            filled[name] = value
        return filled


NO_OPTIONS = ModelOptions()
