"""What a newcomer waits for: the import, and the first games with no machine code cached.

    python benchmarks/first_run.py [--against FOLDER] [--repeat 3]

Every run is a new process on a fresh copy of the package, whose bytecode is cached as pip leaves
it. `FOLDER` holds another version of `symgame`, to be measured beside this one. Pig and Yahtzee are
timed after the import.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import report

PROGRAM = """
import time
{before}
start = time.process_time()
{work}
print(time.process_time() - start)
"""
IMPORT = "", "import symgame"
PIG = "from symgame import games, solve", "solve(games.pig())"
YAHTZEE = "from symgame import yahtzee", "yahtzee.solitaire().value()"


def install(source, folder):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(source, "symgame"), Path(folder, "symgame"), ignore=ignored)
    compileall.compile_dir(folder, quiet=1)
    return folder


def seconds(folder, before, work):
    caches = dict.fromkeys(["SYMGAME_CACHE", "XDG_CACHE_HOME"], str(Path(folder, "caches")))
    command = [sys.executable, "-c", PROGRAM.format(before=before, work=work)]
    environment = os.environ | caches | {"PYTHONPATH": str(folder)}
    return float(subprocess.check_output(command, cwd=folder, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--against", metavar="FOLDER")
    parser.add_argument("--repeat", type=int, default=3, help="runs of what is not a first one")
    options = parser.parse_args()
    sources = [Path(__file__).parents[1], *filter(None, [options.against])]
    with tempfile.TemporaryDirectory() as scratch:
        copies = [install(source, Path(scratch, str(n))) for n, source in enumerate(sources)]

        def measure(name, program, repeat):
            turns = [[seconds(copy, *program) for copy in copies] for _ in range(repeat)]
            fastest = [*map(min, zip(*turns, strict=True))]
            for title, figure in zip([name, "  the other version"], fastest, strict=False):
                report(title, figure, "s")
            return fastest

        imports = measure("import symgame", IMPORT, 3 * options.repeat)
        first = measure("the first solve(pig())", PIG, 1)
        later = measure("a later one", PIG, options.repeat)
        tables = measure("Yahtzee's first table", YAHTZEE, 1)
    if options.against:
        report("the import, over the other's", imports[0] / imports[1], "", 0.7)
        report("the first Pig, over the other's later one", first[0] / later[1], "", 2.5)
        report("Yahtzee's first table, over the other's", tables[0] / tables[1], "", 1)


if __name__ == "__main__":
    main()
