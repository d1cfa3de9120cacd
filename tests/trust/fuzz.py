"""Fuzz a reader with atheris: nothing but symgame's own errors may come out.

pip install atheris
python tests/trust/fuzz.py {saved,drn,values} [-max_total_time=180] [other libFuzzer options]
"""

import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

FORMATS = Path(__file__).parents[1] / "formats"

VALUES = [
    *("10", "-1/3", "0.25", "40 %", "2^10", "1e3", "TRUE", "red", "'a b'", "(1, (2, x))"),
    *("1-p^2", "sqrt(2)/2", "p=0..1/2", "goal = 10 heads=p", "1,000", "oo", "pi*q"),
]


def read_saved(path):
    from symgame import Solution, load

    loaded = load(path, max_states=1_000)
    if isinstance(loaded, Solution):
        repr(loaded), loaded.decisions(), loaded.verify()


def read_model(path):
    from symgame.formats import read_drn

    read_drn(path, "goal", None if path.stat().st_size % 2 else "time", max_states=1_000)


def read_values(path):
    from symgame import SymgameError
    from symgame.cli import literals

    text = path.read_text(errors="surrogateescape")
    with suppress(SymgameError):
        literals.parse_range(text)
    with suppress(SymgameError):
        literals.split_assignments(text.split())
    literals.parse_arguments(lambda x, y=1: 0, {"x": text, "y": text})


def seeds(reader):
    """Return good input to start from, without the checksums that would stop most changes."""
    if reader == "values":
        return VALUES
    if reader == "drn":
        return [path.read_text() for path in sorted(FORMATS.glob("models/*.drn"))]
    texts = [path.read_text() for path in sorted(FORMATS.glob("version_1/*"))]
    return [re.sub(r'"[0-9a-f]{64}"', "null", text) for text in texts]


READERS = {"saved": read_saved, "drn": read_model, "values": read_values}


def attempt(reader, data, path):
    """Give a reader some bytes; tell whether it took them."""
    from symgame import SymgameError

    path.unlink(missing_ok=True)  # some file systems write a truncated file through to the disk
    path.write_bytes(data)
    try:
        READERS[reader](path)
    except SymgameError as error:
        str(error)
        return False
    return True


TOKEN = re.compile(rb'"[^"\n]*"|[\w./-]+|\[[^][\n]*\]|\{[^{}\n]*\}')
ODD_TOKENS = b'null true 0 -1 2 1e999 0.5 NaN "oo" "-oo" "0" "-1" "2" "" [] {} [[]] p $0'.split()


def mutate(data, rng):
    """Swap one token or line, which gets past a parser far more often than a changed byte."""
    tokens = list(TOKEN.finditer(data))
    if not tokens or rng.random() < 0.15:
        lines = data.split(b"\n")
        lines.insert(rng.randrange(len(lines)), rng.choice(lines))
        del lines[rng.randrange(len(lines))]
        return b"\n".join(lines)
    old = rng.choice(tokens)
    inner = list(TOKEN.finditer(data, old.start() + 1, old.end() - 1))
    old = rng.choice(inner) if inner and old[0][:1] != b'"' and rng.random() < 0.7 else old
    new = rng.choice(ODD_TOKENS) if rng.random() < 0.5 else rng.choice(tokens)[0]
    return data[: old.start()] + new + data[old.end() :]


def main():
    import random

    import atheris

    reader, *options = sys.argv[1:]
    with atheris.instrument_imports(include=["symgame.formats", "symgame.cli"]):
        import symgame.cli.literals  # noqa: F401

    def mutator(data, max_size, seed):
        rng = random.Random(seed)
        return (
            atheris.Mutate(data, max_size) if rng.random() < 0.3 else mutate(data, rng)[:max_size]
        )

    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        for number, text in enumerate(seeds(reader)):
            Path(corpus, str(number)).write_text(text)
        atheris.Setup(
            [sys.argv[0], str(corpus), "-max_total_time=180", "-timeout=20", *options],
            lambda data: attempt(reader, data, Path(folder, "input")),
            custom_mutator=mutator,
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
