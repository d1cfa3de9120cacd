"""The notebooks run, their charts can be read, and their stored outputs are up to date."""

import json
import re
import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "notebooks"
each_notebook = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.ipynb")), ids=lambda p: p.stem
)
# For Pig to 100 its analyses take over a minute, and give no fraction to compare.
SHORTCUT = "floats = solve(pig(goal=100)", "floats = solve(pig(goal=30)"
WATCH = """import sys
sys.path.append({!r})
_faults = __import__("figure_checks").watch_cells(get_ipython())"""


def code_cell(name, source):
    empty = {"metadata": {}, "execution_count": None, "outputs": []}
    return {"cell_type": "code", "id": name, "source": source, **empty}


def outputs(notebook):
    return [output for cell in notebook["cells"] for output in cell.get("outputs", ())]


def fractions(notebook):
    texts = ("".join(output.get("data", {}).get("text/plain", "")) for output in outputs(notebook))
    return [re.findall(r"\d+/\d+", text) for text in texts]


@each_notebook
def test_a_notebook_reads_without_being_run(path):
    notebook = json.loads(path.read_text(encoding="utf-8"))
    first, *_, last = cells = notebook["cells"]
    assert re.fullmatch(r"# .*\?\n", first["source"][0]) and "## The answer\n" in last["source"]
    counts = [cell["execution_count"] for cell in cells if cell["cell_type"] == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert any("image/png" in output.get("data", ()) for output in outputs(notebook))
    assert not any(
        o["output_type"] == "error" or o.get("name") == "stderr" for o in outputs(notebook)
    )
    for cell in cells:
        for target in re.findall(r"\]\(([\w./]+\.(?:md|ipynb))\)", "".join(cell["source"])):
            assert (FOLDER / target).is_file()


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_from_a_clean_kernel(path, monkeypatch, tmp_path):
    monkeypatch.delenv("MPLBACKEND")  # so that the kernel shows its figures
    stored = path.read_text(encoding="utf-8")
    watched = json.loads(stored.replace(*SHORTCUT))
    pictures = sum("image/png" in output.get("data", ()) for output in outputs(watched))
    watched["cells"].insert(0, code_cell("first", WATCH.format(str(Path(__file__).parent))))
    watched["cells"].append(code_cell("last", f"assert _faults == [None] * {pictures}, _faults"))
    (copy := tmp_path / path.name).write_text(json.dumps(watched), encoding="utf-8")
    fresh = runpy.run_path(str(FOLDER / "refresh.py"))["run"](copy)
    assert fractions(fresh) == fractions(json.loads(stored))
