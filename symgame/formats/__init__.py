"""Files: symgame's own saved games, Storm's explicit format, and Gambit's trees and tables."""

from symgame.formats.drn.reader import read_drn
from symgame.formats.drn.writer import write_drn
from symgame.formats.gambit.reader import read_gambit
from symgame.formats.gambit.writer import write_gambit

__all__ = ["read_drn", "read_gambit", "write_drn", "write_gambit"]
