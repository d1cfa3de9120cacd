from symgame.yahtzee.cards import Card
from symgame.yahtzee.rules import Rules
from symgame.yahtzee.tables import Solitaire, solitaire
from symgame.yahtzee.exact import exact_value
from symgame.yahtzee.rivals import Chase, Duel, chase, duel
