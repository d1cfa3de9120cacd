"""`symgame solve`, and what a fresh process loads and shows."""

import io
import os
import signal
import subprocess
import sys

import pytest
from sympy import Symbol

from symgame import solve
from symgame.cli import main
from symgame.cli.literals import parse_value
from symgame.games import pig
from symgame.runtime import progress

RULES = """
from symgame import die, game, roll

@game
def prize(faces=6, *, colour="red"):
    return roll(die(faces)) * {"red": 1, "light blue": 2}[colour]

@game
def forever(n=0):
    if n == 0:
        print("started", flush=True)
    return forever(int(str(n)) + 1)
"""


@pytest.fixture
def rules(tmp_path):
    path = tmp_path / "my rules.py"
    path.write_text(RULES, encoding="utf-8-sig", newline="\r\n")
    return path


@pytest.mark.parametrize(
    ("words", "output"),
    [
        ("pig goal=10", "7776/10961"),
        ("PIG Goal = 10", "7776/10961"),
        ("pig --numbers percent goal=1e1 --digits 1", "70.9%"),
        ("Timed-Pig turns=1 goal=2", "11/12"),
        ("coins left=1 goal=2 heads=1/3", "1/9"),
        ("coins left=1 goal=1 heads=50%^2", "1/4"),
        ("coins left=1 goal=1 heads=12.5%/50%", "1/4"),
        ("coins left=1 goal=2 heads=0.1 --format csv", "value\n1/100"),
    ],
)
def test_a_built_in_game(words, output, capsys):
    assert main(["solve", *words.split()]) == 0
    assert capsys.readouterr() == (f"{output}\n", "")


def test_quoted_text_is_left_alone_inside_a_tuple():
    assert parse_value("""('5%', "a^b", 2^3)""") == ("5%", "a^b", 8)


def test_a_game_in_a_file(rules, capsys):
    assert main(["solve", f"{rules}:prize", "faces=(1, 4)", "colour=light blue"]) == 0
    assert capsys.readouterr().out == "5\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pog"], "no built-in game 'pog'.\nUse one of coins, farkle"),
        (["pig", "gaol=10"], "no argument 'gaol'.\nIt takes me, you, pot, goal."),
        (["coins", "left=3"], "needs goal="),
        (["pig", "10"], "name=value"),
        (["pig", "goal=1", "goal=2"], "twice"),
        (["pig", "goal=1,000"], "one number or several"),
        (["pig", "goal=7%3"], "cannot be read"),
        (["pig", "goal=10**10**10"], "too long a number"),
        (["pig", "goal=__import__('os')"], "cannot be read"),
        (["pig", "--numbers", "roman"], "percent"),
        (["missing.py:f"], "no file missing.py"),
        (["FILE:pig"], "rules.py:prize or"),
        (["FILE:prize", "colour=green"], "rules.py, line 6"),
    ],
)
def test_a_mistake_is_printed_without_a_traceback(words, message, rules, capsys):
    assert main(["solve", *(word.replace("FILE", str(rules)) for word in words)]) == 1
    output, errors = capsys.readouterr()
    assert message in errors and "Traceback" not in errors and not output


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.slow
def test_ctrl_c_stops_cleanly(rules):
    command = [sys.executable, "-m", "symgame", "solve", f"{rules}:forever"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "Stopped.\n"
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("terminal", "wanted", "shown"),
    [(True, True, True), (False, True, False), (True, False, False)],
)
def test_a_bar_shows_in_a_terminal_and_never_in_a_pipe(terminal, wanted, shown, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    solve(pig(goal=10), progress=wanted)
    assert ("exploring" in stream.getvalue()) == bool(stream.getvalue()) == shown


@pytest.mark.parametrize(
    ("start", "exact", "named"),
    [
        (pig(goal=5), True, True),
        (pig(goal=5), False, False),
        (Symbol("x") + pig(goal=3), True, False),
    ],
)
def test_a_bar_names_floats_only_where_they_would_help(start, exact, named, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    solve(start, exact=exact).distribution()
    assert ("exact arithmetic (exact=False is faster)" in stream.getvalue()) == named


@pytest.mark.parametrize("ground_types", ["flint", "gmpy"])
def test_a_small_game_is_exact_and_loads_no_compiler_or_plots(ground_types):
    program = (
        "import sys, symgame, symgame.games as games;"
        "print(symgame.solve(games.pig(goal=10)).value,"
        " {'llvmlite', 'matplotlib'} & {*sys.modules})"
    )
    environment = {**os.environ, "SYMPY_GROUND_TYPES": ground_types}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output == "7776/10961 set()\n"
