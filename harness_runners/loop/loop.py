"""The built-in agent loop: ask the model, run the tools it calls, and repeat until one says that the work is done."""

from collections.abc import Mapping
from dataclasses import replace

from harness_runners.atif import Exchange, Recorder
from harness_runners.base import Assignment, HarnessError, Limits, ToolResult, Transcript
from harness_runners.budget import Budget, Price
from harness_runners.keys import KEY_VARIABLES, key_variable
from harness_runners.loop.limits import LimitsLeft
from harness_runners.loop.overflow_summary import Digest
from harness_runners.prices import NO_PRICES, price_of, priced, require_price
from harness_runners.providers import make_provider
from harness_runners.providers.base import Conversation, ModelCall, Reply, Stop
from harness_runners.providers.faults import Kind, ProviderFault
from harness_runners.retry import GaveUpWaiting, Retrier

_MAX_NUDGES = 3
_DIGEST_CHARS, _LEAST_DIGEST_CHARS = 16_000, 1_000
_NUDGES: Mapping[Stop, str] = {
    "finished": "Only tool calls count here. Go on with a tool, or call `{final}` if you are ready.",
    "cut_short": "Your reply was cut off before it called a tool. Be briefer, and call a tool or `{final}`.",
    "malformed": "Your tool call could not be read. Make it again, with one valid JSON object as its arguments.",
}
_WARNING = "{low}. Call `{final}` now with what you have established, so that a fault in it can still be mended."
_ENDS_THE_RUN: Mapping[Kind, str] = {
    "wrong_key": "The provider of {model} refused the key. Check {key}. It said: {fault}",
    "unknown_model": "The provider does not offer {model}. Check the name and the base URL. It said: {fault}",
    "no_credit": "The account behind {model} is out of credit. Add some, then run again to resume. It said: {fault}",
    "no_tools": "{model} cannot call tools. Choose another model, or turn tool calls on in its server: {fault}",
    "no_api": "{fault}",
}


class Builtin:
    name = "builtin"

    def __init__(self, model: str, prices: Mapping[str, Price] = NO_PRICES) -> None:
        self.model = model
        self.provider = make_provider(model)
        self.price = price_of(model, prices)
        self.retrier = Retrier()

    def run(self, assignment: Assignment, limits: Limits, budget: Budget) -> Transcript:
        require_price(self.model, self.price, limits, budget)
        return _Loop(self, assignment, limits, budget).run()


class _Loop:
    """One assignment. Each step returns the transcript if it ends the work, and None if the work goes on."""

    def __init__(self, harness: Builtin, assignment: Assignment, limits: Limits, budget: Budget) -> None:
        self._harness = harness
        self._assignment = assignment
        self._budget = budget
        self._counts_cost = limits.max_cost_usd is not None or budget.max_cost_usd is not None
        self._allowance = LimitsLeft(limits)
        self._recorder = Recorder(harness.name, harness.model, assignment)
        self._digest = Digest()
        self._digest_chars = _DIGEST_CHARS
        self._nudges = 0
        self._shows_images = True
        self._open(assignment.brief)

    def run(self) -> Transcript:
        while not (transcript := self._halt() or self._turn()):
            pass
        return transcript

    def _open(self, brief: str) -> None:
        system, tools = self._assignment.system, self._assignment.tools
        self._conversation: Conversation = self._harness.provider.open(_sendable(system), _sendable(brief), tools)
        self._has_replied = False

    def _halt(self) -> Transcript | None:
        if self._budget.stopped.is_set():
            return self._recorder.finish("stopped", self._budget.reason)
        if limit := self._allowance.reached():
            return self._recorder.finish("limit", f"the model reached {limit}")
        return None

    def _turn(self) -> Transcript | None:
        try:
            reply = self._harness.retrier.call(self._ask, self._allowance.deadline, self._budget)
        except GaveUpWaiting:
            return None
        except ProviderFault as fault:
            return self._meet(fault)
        self._allowance.spend_turn(reply.usage.cost_usd)
        if reply.stop not in ("refused", "overflow"):
            return self._act(reply)
        self._recorder.agent(reply.text, reasoning=reply.reasoning, usage=reply.usage)
        return self._meet(ProviderFault(reply.stop, reply.text or "no reason given"))

    def _ask(self) -> Reply:
        reply = self._conversation.send()
        if reply.usage.cost_usd is not None:
            reply = replace(reply, usage=priced(reply.usage, self._harness.price))
        elif self._counts_cost:
            raise HarnessError(f"The server of {self._harness.model} reports no token counts. Drop the cost limit.")
        self._budget.charge(reply.usage)  # here, so that a reply that nobody waits for any more is still counted
        return reply

    def _act(self, reply: Reply) -> Transcript | None:
        self._has_replied = True
        exchanges: list[Exchange] = []
        for call in reply.calls:
            done = any(exchange.result.done for exchange in exchanges)
            exchanges.append(Exchange(call.id, call.name, call.arguments, self._result_of(call, done)))
        self._recorder.agent(reply.text, exchanges, reasoning=reply.reasoning, usage=reply.usage)
        if any(exchange.result.done for exchange in exchanges):
            return self._recorder.finish("done")
        self._nudges = 0 if reply.calls else self._nudges + 1
        if self._nudges > _MAX_NUDGES:
            return self._recorder.finish("gave_up", f"the model replied {self._nudges} times with no tool call")
        if halted := self._halt():
            return halted
        self._digest.add(reply.text or reply.reasoning, exchanges)
        nudge = "" if reply.calls else _NUDGES[reply.stop].format(final=self._assignment.final_tool)
        if note := f"{nudge} {self._warning()}".strip():
            self._recorder.user(note)
        self._conversation.add([(call, e.result) for call, e in zip(reply.calls, exchanges, strict=True)], note)
        return None

    def _result_of(self, call: ModelCall, done: bool) -> ToolResult:
        # An answer that has been paid for is taken even when the time or the money has run out.
        halted = self._budget.stopped.is_set() or self._allowance.out_of_time
        if done or (halted and call.name != self._assignment.final_tool):
            return ToolResult("Not run: the work had ended.", is_error=True)
        if call.fault:
            return ToolResult(f"Not run: the arguments must be one valid JSON object ({call.fault}).", is_error=True)
        result = self._assignment.call(call.name, call.arguments)
        text = _sendable(result.text) if result.text.strip() else "(no output)"  # vendors refuse empty text
        if result.images and not self._shows_images:
            return replace(result, text=f"{text}\n(The image is left out: your server refuses images.)", images=())
        return replace(result, text=text)

    def _warning(self) -> str:
        low = self._allowance.running_low()
        return _WARNING.format(low=low, final=self._assignment.final_tool) if low else ""

    def _meet(self, fault: ProviderFault) -> Transcript | None:
        model = self._harness.model
        if fault.kind in _ENDS_THE_RUN:
            vendor = model.partition("/")[0]
            key = key_variable(vendor) if vendor in KEY_VARIABLES else "its key variable"
            raise HarnessError(_ENDS_THE_RUN[fault.kind].format(model=model, key=key, fault=fault))
        if fault.kind == "refused":
            return self._recorder.finish("refused", f"{model} refused: {fault}")
        if fault.kind == "overflow":
            if not self._has_replied:
                self._digest_chars //= 4
            if not self._digest or self._digest_chars < _LEAST_DIGEST_CHARS:
                return self._recorder.finish("limit", f"the brief does not fit the context of {model}: {fault}")
        elif fault.kind == "images" and self._shows_images and self._has_replied:
            self._shows_images = False
        else:
            failure = "could not be reached" if fault.kind == "unreachable" else "failed"
            return self._recorder.finish("provider_error", f"the provider of {model} {failure}: {fault}")
        self._start_afresh()
        return None

    def _start_afresh(self) -> None:
        """Editing the history would break its signatures, so leave it for a new one."""
        digest = f"{self._digest.render(self._digest_chars)}\n\n{self._warning()}".strip()
        self._recorder.user(digest)
        self._open(f"{self._assignment.brief}\n\n{digest}")


def _sendable(text: str) -> str:
    """JSON evidence can hold lone surrogates, which no request can carry."""
    return text.encode(errors="replace").decode()
