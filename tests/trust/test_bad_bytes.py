"""Whatever is wrong with a reader's input, only symgame's own errors come out."""

import json
import random

import pytest
from fuzz import READERS, attempt, mutate, seeds
from random_games import EXAMPLES

ODD = [None, True, -1, 0, 1, 2, 0.5, "", "oo", "0", "-1", [], [[]], {}, ["symbol", "z"]]
ODD += [{"number": "oo"}, {"number": ["pi"]}, {"float": 1e-17 / 3}]


@pytest.mark.parametrize("reader", READERS)
def test_seeded_changes(reader, tmp_path):
    rng, taken = random.Random(reader), []
    good = [text.encode() for text in seeds(reader)]
    for _ in range(50 * EXAMPLES):
        taken.append(attempt(reader, mutate(rng.choice(good), rng), tmp_path / "input"))
    assert True in taken and False in taken


def changed(item):
    """Yield some JSON data with each part in turn replaced by something odd, or left out."""
    yield from (odd for odd in ODD if repr(odd) != repr(item))
    if isinstance(item, list):
        for place, part in enumerate(item):
            yield item[:place] + item[place + 1 :]
            yield from ([*item[:place], new, *item[place + 1 :]] for new in changed(part))
    if isinstance(item, dict):
        for key, part in item.items():
            yield {other: x for other, x in item.items() if other != key}
            yield from ({**item, key: new} for new in changed(part))


def each_change(text):
    """Yield a saved file with every change to the first line of each shape."""
    lines, shapes = text.splitlines(), set()
    for number, line in enumerate(lines):
        record = json.loads(line)
        if (shape := (line[:7], len(record))) not in shapes:
            shapes.add(shape)
            for new in changed(record):
                yield "\n".join([*lines[:number], json.dumps(new), *lines[number + 1 :]]).encode()


@pytest.mark.slow
@pytest.mark.parametrize("text", seeds("saved"), ids=range(len(seeds("saved"))))
def test_every_field_of_a_saved_file(text, tmp_path):
    taken = [attempt("saved", data, tmp_path / "input") for data in each_change(text)]
    assert taken.count(False) > len(taken) / 2
