"""The iterative methods of the textbooks, one sweep at a time, to teach and to compare.

They follow Sutton and Barto, Reinforcement Learning, chapter 4. A sweep updates each position in
place, in the order in which exploring finds them, with `value = mean, max or min of reward +
factor * next value`. A small change proves nothing about the error: for answers, use `solve`.
"""

from symgame.textbook.methods import Iterate, policy_evaluation, policy_iteration, value_iteration

__all__ = ["Iterate", "policy_evaluation", "policy_iteration", "value_iteration"]
