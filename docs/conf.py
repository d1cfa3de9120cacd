"""Sphinx settings. The source folder is the whole project, so links work on the site as in a clone.

sphinx-build -W -c docs . build/site
"""

import re
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

import symgame

project = html_title = "symgame"
release = symgame.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc"]

root_doc = "README"
include_patterns = ["*.md", "docs/**.md", "notebooks/*.ipynb", "data/*/README.md"]
exclude_patterns = [".*", "build"]

myst_enable_extensions = ["dollarmath", "substitution"]
myst_substitutions = {
    "public_names": ", ".join(
        f"{{py:obj}}`~symgame.{name}`" for name in sorted(symgame.__all__, key=str.lower)
    )
}
myst_heading_anchors = 3
nb_execution_mode = "off"  # their outputs are stored, and the slow tests run them

default_role = "code"  # docstrings put code between single backticks
add_module_names = False
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_preserve_defaults = True
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["site"]
html_css_files = ["symgame.css"]
html_show_copyright = False
html_copy_source = False


def add_navigation(app, name, source):
    """Make the sidebar from the README's tables of pages, so that they are listed only once."""
    if name != root_doc:
        return
    for group in source[0].partition("\n## Manual\n")[2].split("\n### ")[1:]:
        caption = group.splitlines()[0]
        entries = [
            f"{title.replace('`', '')} <{page}>"
            for row in re.findall(r"^\| (\[.*?) \|", group, re.MULTILINE)
            for title, page in re.findall(r"\[(.+?)\]\((.+?)\)", row)
        ]
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *entries])
        source[0] += "\n```\n"
    source[0] += "\n```{toctree}\n:hidden:\nChangelog <CHANGELOG.md>\n```\n"


def close_examples(app, name, source):
    """Drop the blank line that doctest needs at the end of each example."""
    source[0] = source[0].replace("\n\n```\n", "\n```\n")


def write_mathml(writer, node):
    """Typeset a formula while the site is built, so that reading it needs no network."""
    inline = isinstance(node, nodes.math)
    formula = convert(node.astext(), display="inline" if inline else "block")
    writer.body.append(formula if inline else f'<div class="math-wrapper">{formula}</div>')
    raise nodes.SkipNode


def write_index(app, exception):
    """Send a visitor from the site's address to its first page."""
    if exception is None:
        Path(app.outdir, "index.html").write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0; url={root_doc}.html">'
        )


def setup(app):
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("source-read", add_navigation)
    app.connect("source-read", close_examples)
    app.connect("build-finished", write_index)
