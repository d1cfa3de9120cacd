"""Pig in the Storm model checker, from the PRISM files beside this one."""

from fractions import Fraction
from pathlib import Path

import payntbind
import stormpy
from stormpy import environments


def read(name, goal, question):
    program = stormpy.parse_prism_program(str(Path(__file__).with_name(name)))
    properties = stormpy.parse_properties(question, program)
    return stormpy.instantiate_constants(program, {"goal": goal}, properties)


def pig():
    """In floats, with PAYNT's checker for games: Storm has no exact one."""
    program, properties = read("pig.prism", 100, '<<first>> Pmax=? [F "won"]')
    model = stormpy.build_model(program, properties)
    result = payntbind.synthesis.model_check_smg(
        model, properties[0].get_raw_formula(), True, False, environments.default(model)
    )
    return result.get_value(model.initial_states[0])


def solitaire_pig():
    """Exactly, by policy iteration with state elimination."""
    program, properties = read("solitaire_pig.prism", 200, 'Rmin=? [F "done"]')
    model = stormpy.build_model[stormpy.Rational](program, properties)
    environment = environments.exact()
    environment.solver().set_linear_equation_solver_type(
        environments.EquationSolverType.ELIMINATION
    )
    result = stormpy.model_checking(model, properties[0], environment=environment)
    return 1 + Fraction(str(result.get_value(model.initial_states[0])))
