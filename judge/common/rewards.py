"""Rewards as Harbor reads them, and what counts as a pass."""

import json
import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

from judge.common.files import decode
from judge.errors import RehearError

Rewards = dict[str, float]

# Harbor's error policy: after one of these, a recorded reward says nothing about the agent.
_VOIDING_ERRORS = frozenset(
    {
        *("EnvironmentStartTimeoutError", "SandboxBuildFailedError", "AgentSetupTimeoutError", "HealthcheckError"),
        *("SandboxLikelyOutOfMemoryError", "MemoryLimitExceededError", "SSHAccessError", "GKEExecStreamClosedError"),
        *("GKEPodNotFoundError", "RuntimeRequestError", "AddTestsDirError", "DownloadVerifierDirError", "ApiError"),
        *("ApiRateLimitError", "ApiInternalServerError", "ApiOverloadedError", "ApiConnectionClosedError"),
        *("ApiResponseStalledError", "UnknownApiError", "NetworkConnectionError", "ApiConnectionError"),
        *("ApiUsageLimitError", "RateLimitError", "InternalServerError", "ServiceUnavailableError"),
        *("APIConnectionError", "APIError", "Timeout", "UnsupportedModelParametersError", "BadRequestError"),
        *("UnprocessableEntityError", "UnsupportedParamsError", "APIResponseValidationError", "BudgetExceededError"),
        *("VerifierTimeoutError", "RewardFileNotFoundError", "RewardFileEmptyError", "VerifierOutputParseError"),
        *("AgentAuthenticationError", "ModelNotFoundError", "ApiProviderResourceNotFoundError", "AuthenticationError"),
        *("PermissionDeniedError", "NotFoundError", "ServiceOperationsUnsupportedError", "VercelScopeError"),
        *("DspyImportError", "MissingExtraError", "RegradeError", "CancelledError"),
    }
)


class RewardKeyError(RehearError):
    """It is not clear which of several rewards counts."""


def voids_reward(exception_info: Mapping[str, Any]) -> bool:
    override = (exception_info.get("policy_override") or {}).get("has_valid_reward")
    return exception_info.get("exception_type") in _VOIDING_ERRORS if override is None else not override


def checked_rewards(rewards: object) -> Rewards:
    if not isinstance(rewards, dict) or not all(
        isinstance(value, int | float) and math.isfinite(value) for value in rewards.values()
    ):
        raise ValueError("rewards must be an object of finite numbers")
    return {key: float(value) for key, value in rewards.items()}


def parse_reward_files(reward_json: bytes | None, reward_txt: bytes | None) -> Rewards | None:
    """None when neither file exists; ValueError when the one that counts is empty or malformed."""
    if reward_json is not None:
        return checked_rewards(json.loads(reward_json))
    if reward_txt is not None:
        return checked_rewards({"reward": float(decode(reward_txt))})
    return None


class PassRule(BaseModel):
    """Which reward counts, and at most one pass mark. With no mark, a pass is a reward of 1 or more."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    reward_key: str | None = None
    pass_at: FiniteFloat | None = None
    pass_above: FiniteFloat | None = None
    pass_at_most: FiniteFloat | None = None
    pass_below: FiniteFloat | None = None

    @model_validator(mode="after")
    def _one_mark(self) -> Self:
        if len(self.marks) > 1:
            raise ValueError(f"set only one of {' and '.join(self.marks)}")
        return self

    @property
    def marks(self) -> dict[str, float]:
        return self.model_dump(exclude={"reward_key"}, exclude_none=True)

    def over(self, other: "PassRule") -> "PassRule":
        """This rule, with `other` filling what it leaves open."""
        return PassRule(reward_key=self.reward_key or other.reward_key, **(self.marks or other.marks))

    def reward(self, rewards: Rewards | None) -> float | None:
        if not rewards:
            return None
        if self.reward_key in rewards:
            return rewards[self.reward_key]
        if self.reward_key is None and "reward" in rewards:
            return rewards["reward"]
        # One --reward-key serves a mixed folder: a trial with a plain reward.txt has nothing to choose from.
        if len(rewards) == 1 and (self.reward_key is None or "reward" in rewards):
            return next(iter(rewards.values()))
        raise RewardKeyError(
            f"No reward is named '{self.reward_key or 'reward'}'; the keys are {', '.join(sorted(rewards))}. "
            "Choose one with --reward-key."
        )

    def reward_if_clear(self, rewards: Rewards | None) -> float | None:
        """For reruns, where a verifier that wrote other keys than it once did has simply given no reward."""
        try:
            return self.reward(rewards)
        except RewardKeyError:
            return None

    def passes(self, reward: float | None) -> bool:
        if reward is None:
            return False
        if self.pass_above is not None:
            return reward > self.pass_above
        if self.pass_below is not None:
            return reward < self.pass_below
        if self.pass_at_most is not None:
            return reward <= self.pass_at_most
        return reward >= (1 if self.pass_at is None else self.pass_at)
