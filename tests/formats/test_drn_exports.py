"""What Storm's own exports hold: unnamed reward models, formulas as labels, and archives."""

import gzip
import io
import lzma
import tarfile
from pathlib import Path

import pytest
from sympy import Rational

from symgame import MIN, FormatError, TooLargeError, solve
from symgame.formats import archives, read_drn

CLEAN = (Path(__file__).with_name("models") / "walk_or_jump.drn").read_bytes()

# Each try ends play with a chance of 1/2, so there are two on average.
PROGRAM = """dtmc
module tries
  x : [0..2] init 0;
  alive : bool init true;
  [] x=0 -> 1/2 : true + 1/6 : (x'=1) & (alive'=false) + 1/3 : (x'=2);
endmodule
label "over" = x>0;
"""
EARNED = {"": 1, "cost": 5, "a": 7}


def export(tmp_path, program, *formulas):
    stormpy = pytest.importorskip("stormpy")
    (tmp_path / "model.pm").write_text(program)
    parsed = stormpy.parse_prism_program(tmp_path / "model.pm")
    properties = [stormpy.parse_property(f"P=? [F {x}]", parsed) for x in formulas]
    build = stormpy.build_model[stormpy.Rational]
    everything = stormpy.BuilderOptions(build_full=True)
    model = build(parsed, properties) if formulas else build(parsed, options=everything)
    stormpy.io.export_to_drn(model, tmp_path / "model.drn")
    return tmp_path / "model.drn"


@pytest.mark.parametrize("names", [[""], ["", "cost"], ["cost", ""], ["cost", "", "a"]])
@pytest.mark.storm
def test_an_unnamed_reward_model_is_told_from_the_named_ones(tmp_path, names):
    quoted = {name: f'"{name}"' if name else "" for name in names}
    rewards = "".join(f"rewards {quoted[x]} true : {EARNED[x]}; endrewards\n" for x in names)
    path = export(tmp_path, PROGRAM + rewards)
    for name in names:
        assert solve(read_drn(path, "over", name)).value == 2 * EARNED[name]


@pytest.mark.parametrize(
    ("line", "name"), [(b"time  ", "rew1"), (b" time ", "rew0"), (b"rew1  ", "")]
)
def test_an_unnamed_reward_model_is_also_known_by_its_index(tmp_path, line, name):
    (tmp_path / "m").write_bytes(CLEAN.replace(b"time fuel", line).replace(b"\n", b"\r\n"))
    assert solve(read_drn(tmp_path / "m", "goal", name, MIN)).value == (6 if name == "rew0" else 2)


@pytest.mark.parametrize("names", [b"", b"time  "])
def test_a_decimal_comma_is_not_taken_for_an_unnamed_reward_model(tmp_path, names):
    (tmp_path / "m").write_bytes(CLEAN.replace(b"time fuel", names).replace(b", ", b","))
    with pytest.raises(FormatError, match=r"line 13: .*one reward for each"):
        read_drn(tmp_path / "m", "goal", "")


@pytest.mark.storm
def test_formulas_are_labels(tmp_path):
    path = export(tmp_path, PROGRAM, "!alive", "x=2 & alive")
    assert solve(read_drn(path, "!(alive)")).value == Rational(1, 3)
    assert solve(read_drn(path, "((x = 2) & alive)")).value == Rational(2, 3)


def tar(*contents, kind=tarfile.REGTYPE):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for number, content in enumerate(contents):
            member = tarfile.TarInfo(f"../{number}.drn")
            member.size, member.type = len(content), kind
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture(params=[gzip, lzma], ids=["gz", "xz"])
def compress(request):
    return request.param.compress


@pytest.fixture
def value(tmp_path):
    def read(content):
        (tmp_path / "model.drn.gz").write_bytes(content)
        return solve(read_drn(tmp_path / "model.drn.gz", "goal", "time", MIN)).value

    return read


def test_archives_are_read_and_nothing_is_extracted(compress, value, tmp_path):
    assert value(compress(CLEAN)) == value(compress(tar(CLEAN))) == value(CLEAN) == 6
    assert len(list(tmp_path.iterdir())) == 1 and not (tmp_path.parent / "0.drn").exists()


@pytest.mark.parametrize("content", [CLEAN, tar(CLEAN)], ids=["plain", "tar"])
def test_a_damaged_archive_is_refused_or_still_right(compress, value, content):
    good, refused = compress(content), 0
    for size in range(len(good)):
        with pytest.raises(FormatError, match=r"model\.drn\.gz"):
            value(good[:size])
        try:
            assert value(good[:size] + bytes([good[size] ^ 4]) + good[size + 1 :]) == 6
        except FormatError:
            refused += 1
    assert refused > len(good) - 12  # gzip's checksum leaves out its header


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (tar(CLEAN, CLEAN), "exactly one ordinary file"),
        (tar(b"", kind=tarfile.SYMTYPE), "exactly one ordinary file"),
        (tar(b"", kind=tarfile.DIRTYPE), "exactly one ordinary file"),
        (tar(CLEAN)[:600], "damaged"),
        (b"x" + tar(CLEAN)[1:], "damaged"),
        (tar(CLEAN.replace(b"1/4", b"x")), "line 19"),
    ],
    ids=["two files", "a link", "a folder", "cut", "bad header", "bad model"],
)
def test_what_is_wrong_inside_an_archive_is_named(compress, value, content, complaint):
    with pytest.raises(FormatError, match=complaint):
        value(compress(content))


def test_an_archive_that_grows_too_much_is_refused(compress, value, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 1000)
    with pytest.raises(TooLargeError, match="unpacks to more than") as caught:
        value(compress(CLEAN + b"\n" * 3_000_000))
    assert isinstance(caught.value, FormatError)
