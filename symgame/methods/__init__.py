"""The ways to solve a game. `plan` picks one, and each returns `Answers`.

`formulas` is no method: it has the numbers that `total` and `ranges` use for symbols.
"""
