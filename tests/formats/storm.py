"""Storm's own answer to a question about a file."""

import pytest
import sympy


def storm_value(path, question):
    """Return the exact result of a property, negated if it starts with a minus sign."""
    stormpy = pytest.importorskip("stormpy")
    model = stormpy.build_model_from_drn[stormpy.Rational](str(path))
    results = stormpy.model_checking(model, stormpy.parse_property(question.lstrip("-")))
    text = str(results[model.initial_states[0]]).partition("[")[0].strip()
    value = sympy.oo if "inf" in text else sympy.Rational(text)
    return -value if question.startswith("-") else value
