"""`rehear mcp`: the judge's seat for any MCP client."""

from pathlib import Path
from typing import Annotated, Any

import typer

from harness_runners.base import Tool, ToolResult
from harness_runners.seat.folder import SeatError, SeatFolder
from harness_runners.seat.told import sections_of, to_tell
from judge.cli import seat_process as seats
from judge.cli.options import grouped

CONTEXT_SETTINGS = {"ignore_unknown_options": True}

_INSTRUCTIONS = (
    "Call next_case, work on that case with the other tools until submit accepts, then call next_case again."
)
_NEXT_CASE = Tool(
    "next_case",
    "Open the next case, and get the rules and its brief. Until that case is submitted, this returns it again.",
    {
        "type": "object",
        "properties": {"no_rules": {"type": "boolean", "description": "Leave out the rules, if you still have them."}},
    },
)


@grouped
def command(
    arguments: seats.Arguments,
    role: seats.RoleFlags,
    model: seats.Name = "unnamed",
    prompts: Annotated[Path | None, typer.Option(metavar="DIR", help="Files that replace bundled prompts.")] = None,
) -> None:
    """Offer cases and the judge's tools to an MCP client, on stdio."""
    from harness_runners.mcp.server import serve
    from judge.api import load_role

    seat = SeatFolder.named()
    wanted = seats.SeatArguments(
        [*arguments, *(["--prompts", str(prompts)] if prompts else [])], model, seats.role_of(role)
    )

    def call(name: str, given: dict[str, Any]) -> ToolResult:
        try:
            if name == _NEXT_CASE.name:
                return _next_case(seat, wanted, rules=not given.get("no_rules"))
            if not seat.is_open():
                return ToolResult("No case is open. Call next_case.", is_error=True)
            seats.case_at(seat)
            return seats.call(seat, name, given)
        except SeatError as error:
            return ToolResult(str(error), is_error=True)

    tools = load_role(wanted.role, prompts).tools  # Clients ask for them once, before any case is open.
    try:
        serve("rehear", [_NEXT_CASE, *tools], call, instructions=_INSTRUCTIONS)
    finally:
        if seat.is_open():
            seats.leave(seat)
        seats.stop_preparing(wanted.run)


def _next_case(seat: SeatFolder, wanted: seats.SeatArguments, *, rules: bool) -> ToolResult:
    case = seats.open_next(seat, wanted)
    if case is None:
        return ToolResult(seats.NO_CASE_LEFT)
    told = to_tell(seat.id, sections_of(case.system), only_new=not rules)
    return ToolResult("\n\n".join([f"Case: {case.title}", *told, case.brief]))
