"""A saved file is a certificate: it survives careless handling, and no change goes unnoticed."""

import errno
import json
import os
import re
import signal
import subprocess
import sys
from fractions import Fraction

import problems
import pytest
from sympy import Rational

from symgame import (
    FormatError,
    SymgameError,
    TooLargeError,
    evaluate,
    explore,
    load,
    save,
    solve,
    uniform,
)
from symgame.games import coins, pig


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.symgame"


def text_of(thing, path):
    save(thing, path)
    return path.read_text()


SPELLINGS = {
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old mac line ends": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n\n"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n  "),
    "no last line end": str.rstrip,
    "decimals": lambda text: text.replace("1/2", "0.5").replace('"1/4"', '"0.250"'),
    "bare decimals": lambda text: text.replace('"1/2"', "0.5").replace('"1"', "1"),
    "spaced": lambda text: "\n".join(json.dumps(json.loads(x)) for x in text.splitlines()),
}


@pytest.mark.parametrize("made", [solve, explore])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_reads_as_the_clean_file(path, made, spelling):
    clean = text_of(made(coins(2, goal=2)), path)
    path.write_bytes(SPELLINGS[spelling](clean).encode())
    assert path.read_bytes() != clean.encode()
    assert text_of(load(path), path) == clean


@pytest.mark.parametrize(("made", "line"), [(solve, 3), (explore, 9)])
def test_rounded_chances_are_quoted_with_their_line_and_sum(path, made, line):
    text = text_of(made(pig(goal=2)), path)
    path.write_text(text.replace('"1/6"', '"0.167"'))
    with pytest.raises(FormatError, match=rf"game\.symgame, line {line}: .* sum to 501/500"):
        load(path)


@pytest.mark.parametrize("made", [solve, explore])
def test_a_file_cut_anywhere_is_refused(path, made):
    text = text_of(made(coins(1, goal=1)), path).rstrip()
    ends = [match.start() for match in re.finditer("\n", text)]
    for size in {*ends, *range(0, len(text), 7), len(text) - 1}:
        path.write_text(text[:size])
        with pytest.raises(FormatError, match=r"game\.symgame, line \d+: "):
            load(path)


@pytest.mark.parametrize("made", [solve, explore])
def test_a_lost_or_doubled_line_is_refused(path, made):
    lines = text_of(made(coins(2, goal=2)), path).splitlines(keepends=True)
    for number in range(len(lines)):
        for changed in (lines[:number] + lines[number + 1 :], lines[: number + 1] + lines[number:]):
            path.write_text("".join(changed))
            with pytest.raises(FormatError, match=r"game\.symgame, line \d+: "):
                load(path)


def test_a_changed_game_is_noticed_unless_the_change_is_owned(path):
    text = text_of(solve(pig(goal=2)), path).replace('"goal":2', '"goal":3')
    path.write_text(text)
    with pytest.raises(FormatError, match="checksum"):
        load(path)
    path.write_text(re.sub(r'"[0-9a-f]{64}"', "null", text))
    assert load(path)[pig(goal=3)] == Rational(6, 7)  # the file's game, whatever its name


def test_a_newer_version_is_refused(path):
    path.write_text(text_of(solve(pig(goal=2)), path).replace('"version":3', '"version":4'))
    with pytest.raises(FormatError, match=r"game\.symgame, line 1: .*version 4.*\nUpgrade"):
        load(path)


def test_a_claim_of_too_many_nodes_is_refused_at_once(path):
    text = text_of(solve(pig(goal=2)), path)
    path.write_text(re.sub(r'"nodes":\d+', f'"nodes":{10**12}', text))
    with pytest.raises(TooLargeError, match=r"line 1: .*1,000,000,000,000 nodes") as caught:
        load(path)
    assert isinstance(caught.value, FormatError)
    with pytest.raises(FormatError, match="line "):
        load(path, max_states=10**13)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "empty"),
        (b"@type: MDP", "read_drn"),
        (b'{"a": 1}', "not a file that symgame saved"),
        (b"cos\nabort\n(tR.", "not a file that symgame saved"),
        (b"\x80\x04\x95", "not UTF-8"),
        ('{"format":"symgame"}'.encode("utf-16"), "not UTF-8"),
        (b'{"a":' + b"[" * 100_000, "corrupt"),
    ],
    ids=range(7),
)
def test_other_files_are_named_for_what_they_are_not(path, content, complaint):
    path.write_bytes(content)
    with pytest.raises(FormatError, match=complaint):
        load(path)


def with_one_change(text, change):
    """Yield the file with each of its value lines changed in turn."""
    lines = text.splitlines()
    for number, line in enumerate(lines):
        if line.startswith('["value"') and (changed := change(json.loads(line))):
            yield "\n".join([*lines[:number], json.dumps(changed), *lines[number + 1 :]])


def nudge(record):
    tag, node, seat, value, *moves = record
    if isinstance(value, list):
        value = [value[0] + 1e-9, value[1]]
    else:
        value = "0" if "oo" in value else str(Fraction(value) + Fraction(1, 10**30))
    return [tag, node, seat, value, *moves]


CERTIFICATES = {
    "two players": lambda: solve(pig(goal=3)),
    "floats": lambda: solve(pig(goal=3), exact=False),
    "floats with ties that stall": lambda: solve(problems.gambler(1, goal=3), exact=False),
    "a best reply": lambda: solve(pig(goal=3), opponent=uniform),
    "ties that stall": lambda: solve(problems.gambler(1, goal=3)),
    "infinite": lambda: evaluate(problems.endless_grid(), lambda decision: "up"),
}


@pytest.mark.parametrize("name", CERTIFICATES)
def test_any_changed_value_fails_the_proof(path, name):
    forgeries = list(with_one_change(text_of(CERTIFICATES[name](), path), nudge))
    assert load(path).verify() and len(forgeries) > 3
    for forgery in forgeries:
        path.write_text(forgery)
        loaded = load(path)
        with pytest.raises(SymgameError, match="The proof fails"):
            loaded.verify()


@pytest.mark.parametrize("exact", [True, False])
def test_any_changed_move_fails_the_proof(path, exact):
    def other_best(record):
        return record[4:] == [[0], [0]] and [*record[:4], [1], [1]]

    def other_strategy(record):
        return record[4:] == [[0], [0]] and [*record[:4], [0], [1]]

    text = text_of(solve(pig(goal=4), exact=exact), path)
    forgeries = [*with_one_change(text, other_best), *with_one_change(text, other_strategy)]
    assert forgeries
    for forgery in forgeries:
        path.write_text(forgery)
        with pytest.raises(SymgameError, match="The proof fails"):
            load(path).verify()


@pytest.mark.parametrize("forged", [["oo", 0], ["oo", "oo"], ["-oo", 1], [0.9, -1], [1e300, 1e299]])
def test_extreme_floats_prove_nothing(path, forged):
    text = text_of(solve(pig(goal=2), exact=False), path)
    for forgery in with_one_change(text, lambda record: [*record[:3], forged]):
        path.write_text(forgery)
        with pytest.raises(SymgameError):
            load(path).verify()


def test_a_false_solution_of_the_equations_fails_the_proof(path):
    # Staking nothing is worth whatever the position is said to be worth.
    text = text_of(solve(problems.gambler(1, goal=2)), path)
    records = [json.loads(line) for line in text.splitlines()]
    for record in records[1:]:
        if record[0] == "value" and record[1] in (0, 1):
            record[3:] = ["9/10", [0], [0]] if record[1] == 0 else ["9/10"]
    path.write_text("\n".join(map(json.dumps, records)))
    assert load(path).value == Rational(9, 10)
    with pytest.raises(SymgameError, match="stalled for ever"):
        load(path).verify()


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    old = text_of(solve(pig(goal=2)), path)

    def no_room(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", no_room)
    with pytest.raises(OSError, match=r"No space left.*/game\.symgame'|game\.symgame'$"):
        save(solve(pig(goal=3)), path)
    assert [file.read_text() for file in path.parent.iterdir()] == [old]


# Past the limit on a file's size, the system fails the write, or by default kills the writer.
SAVE_PAST_A_LIMIT = """
import resource, signal, sys
from symgame import games, save, solve
solution = solve(games.pig(goal=8))
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
save(solution, sys.argv[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="no limits on file sizes")
@pytest.mark.parametrize("killed", [True, False])
@pytest.mark.slow
def test_a_save_that_dies_halfway_leaves_the_old_file_whole(path, killed):
    old = text_of(solve(pig(goal=2)), path)
    command = [sys.executable, "-c", SAVE_PAST_A_LIMIT, path, "SIG_DFL" if killed else "SIG_IGN"]
    result = subprocess.run(command, capture_output=True, check=False, timeout=120)
    assert result.returncode == (-signal.SIGXFSZ if killed else 1)
    assert path.read_text() == old
    assert len(list(path.parent.iterdir())) == 1 + killed


def test_a_missing_folder_is_named(path):
    with pytest.raises(FileNotFoundError, match=r"nowhere.file'"):
        save(solve(pig(goal=2)), path.parent / "nowhere" / "file")
