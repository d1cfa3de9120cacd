"""`symgame solve --save`, `symgame verify` and `symgame solve model.drn`."""

import pytest
from test_drn_reading import CLEAN

from symgame import explore, save
from symgame.cli import main
from symgame.games import pig


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.drn").write_text(CLEAN)

    def command(line):
        status = main(line.split())
        printed = capsys.readouterr()
        return status, printed.err if status else printed.out

    return command


def test_save_then_verify(run, tmp_path):
    assert run("solve pig goal=10 --save pig.symgame") == (0, "7776/10961\n")
    status, printed = run("verify pig.symgame")
    assert status == 0
    assert printed.startswith("Verified: pig(me=0, you=0, pot=0, goal=10)")
    assert printed.endswith("\n7776/10961\n")
    assert run("verify pig.symgame --format csv --numbers decimal") == (0, "value\n0.7094\n")
    path = tmp_path / "pig.symgame"
    path.write_text(path.read_text().replace("7776/10961", "7777/10961", 1))
    status, printed = run("verify pig.symgame")
    assert status == 1 and "pig.symgame: The proof fails" in printed


@pytest.mark.parametrize(
    "game",
    [
        "pig goal=4 --float",
        "coins left=1 goal=2 heads=p",
        "coins left=3 goal=4 heads=p --over p=0..1",
        "model.drn --target goal --reward time",
    ],
)
def test_verify_prints_what_solve_printed(run, game):
    status, printed = run(f"solve {game} --save file")
    assert status == 0
    assert run("verify file")[1].partition("\n")[2] == printed


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ("--target goal", "1"),
        ("--target goal --by min", "3/4"),
        ("--target goal --reward time --by MIN", "6"),
        ("--target goal --reward time", "oo"),
        ("--target goal --reward 1 --by min", "2"),
    ],
)
def test_a_drn_file_is_solved(run, options, value):
    assert run(f"solve model.drn {options}") == (0, f"{value}\n")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("solve model.drn", "needs --target"),
        ("solve model.drn --target won", "model.drn, line 12: There is no label 'won'"),
        ("solve model.drn --target goal size=3", "takes no arguments"),
        ("solve model.drn --target goal --by best", "by=MAX or by=MIN"),
        ("solve model.drn --target goal --save ./model.drn", "overwrite the game"),
        ("solve lost.drn --target goal", "lost.drn"),
        ("solve pig --by min", "go with a DRN file"),
        ("solve pig --save nowhere/file", "folder that exists"),
        ("solve pig --save .", "folder that exists"),
        ("verify lost", "No such file"),
        ("verify model.drn", "not a file that symgame saved"),
        ("verify graph", "holds a graph"),
    ],
)
def test_a_mistake_is_answered(run, tmp_path, line, complaint):
    save(explore(pig(goal=2)), tmp_path / "graph")
    status, printed = run(line)
    assert status == 1 and complaint in printed and "Traceback" not in printed
    assert (tmp_path / "model.drn").read_text() == CLEAN
