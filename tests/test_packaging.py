"""What is installed, and what it calls itself."""

import re
from pathlib import Path

import pytest

import symgame
from symgame.cli import main

ROOT = Path(__file__).parents[1]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_command_and_the_citation_give_the_packages_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"{symgame.__version__}\n"
    assert f"\nversion: {symgame.__version__}\n" in text("CITATION.cff")


def test_ci_runs_the_readmes_commands_word_for_word():
    install, test = re.findall(r"^(pip install .*?) +#", text("README.md"), re.MULTILINE)[:2]
    installs = re.findall(r"^ *(pip install .*)", text(".ci/run"), re.MULTILINE)
    assert installs[:2] == [install, test]
