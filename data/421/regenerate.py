"""Write the compiled tables of both sizes: python data/421/regenerate.py"""

from pathlib import Path

from symgame import Table, four21
from symgame.runtime.files import replacing

FOLDER = Path(__file__).parent / "compiled"
SIZES = {"small": (2, 3, 3), "normal": (3, 6, 3)}


def tables() -> dict[str, Table]:
    """Return the tables by file name."""
    made = {}
    for name, size in SIZES.items():
        made[f"probabilities_{name}.csv"] = four21.probability_table(*size)
        made[f"strategies_{name}.csv"] = four21.strategy_table(*size)
        made[f"strategies_{name}_pruned.csv"] = four21.strategy_table(*size, pruned=True)
    return made


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, table in tables().items():
        with replacing(FOLDER / name) as file:
            file.write(table.text("csv").encode())
        print(f"{name}: {len(table)} rows")
