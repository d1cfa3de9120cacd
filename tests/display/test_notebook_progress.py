"""A progress bar in a real notebook kernel."""

import pytest

CELL = """
from symgame.runtime import progress
progress._PATIENCE = 0
with progress.Progress("adding", total=3) as bar:
    bar.advance(1)
    with progress.Progress("carrying") as inner:
        inner.advance(1)
"""


@pytest.mark.slow
def test_a_finished_bar_leaves_no_stream_and_no_text():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    shown = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/plain", ""))
            return super().process_message(message, *rest)

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    Client(notebook, timeout=60).execute()
    assert {text.partition(":")[0] for text in shown} == {"", "adding", "carrying"}
    left = [(x.output_type, x.get("data")) for x in notebook.cells[0].outputs]
    assert left == [("display_data", {"text/plain": ""})] * 2
