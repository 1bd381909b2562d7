"""Reading the tool calls out of Codex's JavaScript without running it."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.replay.harnesses.base import CannotTranslate
from judge.replay.harnesses.codex_script import calls_in_script

TEXT = st.text(max_size=20)
PIECES = [
    "tools.exec_command(",
    "{cmd:",
    "x",
    '"a"',
    "`${x}`",
    "}",
    ")",
    ";",
    "const x =",
    "[",
    "]",
    ",",
    ".map(",
    "=>",
]


def commands_in(script, result=None):
    return [call.arguments["cmd"] for call in calls_in_script(script, result)]


def run(expression):
    return f"await tools.exec_command({{cmd: {expression}}});"


@given(TEXT, st.booleans())
def test_a_string_is_read_exactly(command, escaped):
    assert commands_in(run(json.dumps(command, ensure_ascii=escaped))) == [command]


@given(st.text("ab `$\\{}\n'\"é", max_size=12), TEXT)
def test_a_template_is_read_exactly(literal, inserted):
    quoted = literal.replace("\\", "\\\\").replace("`", "\\`").replace("$", "\\$")
    script = f"const word = {json.dumps(inserted)};" + run(f"`{quoted}${{word}}` + word")
    assert commands_in(script) == [literal + inserted + inserted]


@given(st.lists(TEXT, max_size=5))
def test_each_way_to_go_through_a_list_gives_the_same_calls(commands):
    listed = f"const all = {json.dumps(commands)};"
    loop = f"{listed} for (const each of all) {{ {run('each')} }}"
    mapped = f"{listed} await Promise.all(all.map(cmd => tools.exec_command({{cmd}})));"
    assert commands_in(loop) == commands_in(mapped) == commands
    assert commands_in(listed + run('all.join(" && ")')) == [" && ".join(commands)]


@given(st.lists(TEXT, min_size=1, max_size=4))
def test_printed_results_go_to_their_own_calls(outputs):
    printed = "\n".join(json.dumps({"output": output}) for output in outputs)
    calls = calls_in_script(run('"c"') * len(outputs), f"Script completed\nOutput:\n{printed}")
    assert [json.loads(call.result)["output"] for call in calls] == outputs


@pytest.mark.parametrize(
    "script",
    [
        run("Date.now()"),
        f"if (Math.random()) {{ {run('`a`')} }}",
        f"let c = 'a'; if (flag) c = 'b'; {run('c')}",
        f"const all = ['a']; all.push('b'); {run('all.join()')}",
        f"if (flag) return; {run('`a`')}",
        "tools['exec' + '_command']({cmd: 'a'})",
        "let a = 'xx';" + "".join(f"const a{n + 1} = a{n or ''} + a{n or ''};" for n in range(40)),
        "[" * 3000 + "]" * 3000,
        "tools.exec_command({cmd: ",
    ],
    ids=lambda script: script[:30],
)
def test_what_cannot_be_worked_out_is_refused_and_not_guessed(script):
    with pytest.raises(CannotTranslate):
        calls_in_script(script, None)


def test_a_script_that_failed():
    assert commands_in("not javascript (", "Script failed\nSyntaxError: no") == []
    with pytest.raises(CannotTranslate, match="which of its calls had run"):
        commands_in(run('"a"') * 2, "Script failed\nTypeError: no")


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.none() | TEXT)
def test_any_script_gives_calls_or_a_refusal(script, result):
    with suppress(CannotTranslate):
        assert {call.name for call in calls_in_script(script, result)} <= {"exec_command"}
