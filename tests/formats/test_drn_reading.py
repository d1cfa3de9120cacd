"""Reading Storm's explicit format."""

import bz2
from fractions import Fraction
from pathlib import Path

import networkx as nx
import pytest
from storm import storm_value
from sympy import Rational, Symbol, cancel, oo

from symgame import MAX, MIN, FormatError, GameGraph, RulesError, TooLargeError, solve
from symgame.formats import read_drn

MODELS = Path(__file__).with_name("models")

# Walking reaches the goal for sure, in 2 tries on average. Jumping does in 1, or falls.
CLEAN = (MODELS / "walk_or_jump.drn").read_text()

QUESTIONS = [
    ("goal", None, MAX, 1),
    ("goal", None, MIN, Rational(3, 4)),
    ("in the pit", None, MIN, 0),
    ("goal", "time", MIN, 6),
    ("goal", "time", MAX, oo),
    ("goal", 1, MIN, 2),
    ("goal", 0.5, MIN, 1),
    ("over", "time", MIN, 1),
    ("over", "fuel", MAX, 5),
    ("over", "fuel", MIN, 2),
    ("in the pit", "fuel", MIN, 41),  # 4 jumps, and 3 steps back from the goal: 20 + 21
    ("init", "time", MAX, 0),
]


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "model.drn"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(("target", "reward", "by", "value"), QUESTIONS)
def test_values_worked_out_by_hand(file, target, reward, by, value):
    solution = solve(read_drn(file(CLEAN), target, reward, by))
    assert solution.value == value
    assert solution.verify()


def test_states_are_looked_up_by_number_and_moves_by_name(file):
    graph = read_drn(file(CLEAN), "goal", "time", MIN)
    assert isinstance(graph, GameGraph) and nx.is_frozen(graph)
    best = solve(graph)
    assert best.moves(0) == {"walk": 6, "jump": oo}
    assert (best[1], best[2], best.best(0)) == (0, oo, ("walk",))
    assert graph.nodes[graph.find(0, "jump")]["kind"] == "chance"


@pytest.mark.parametrize("name", ["__NOLABEL__", "go"])
def test_actions_with_one_name_are_told_apart_by_place(file, name):
    text = CLEAN.replace("walk", name).replace("jump", name)
    assert solve(read_drn(file(text), "goal", by=MIN)).moves(0) == {
        0: Rational(7, 8),
        1: Rational(3, 4),
    }


SPELLINGS = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n\n"),
    "no blank lines": CLEAN.replace("\n\n", "\n").rstrip(),
    "trailing spaces": CLEAN.replace("\n", " \t\n"),
    "spaces for tabs": CLEAN.replace("\t", "    "),
    "tight": CLEAN.replace("\t", "").replace(" : ", ":").replace(", ", ",").replace(" [", "["),
    "decimals": CLEAN.replace("1/2", "0.5").replace("3/4", ".750").replace("1/4", "2.5E-1"),
    "unreduced": CLEAN.replace("1/2", "2 / 4").replace(": 1\n", ": 1.0\n"),
    "quotes": CLEAN.replace("goal", '"goal"').replace("walk", '"walk"'),
    "a space after each name": CLEAN.replace("time fuel", "time fuel  "),
    "an unnamed reward model": CLEAN.replace("time fuel", "time  "),
    "capitals": CLEAN.replace("state ", "State ").replace("@type: MDP", "@Type: mdp"),
    "comments": CLEAN.replace("\n", ' // a "note"\n//[x=1]\n'),
    "latin-1 comment": ("// Zoë\n" + CLEAN).encode("latin-1"),
    "counts on the line": CLEAN.replace("@nr_states\n", "@nr_states: "),
    "no count of choices": CLEAN.replace("@nr_choices\n4\n", ""),
    "no zero rewards": CLEAN.replace(" [0, 0]", ""),
    "a successor twice": CLEAN.replace("1 : 3/4", "1 : 1/4\n1 : 1/2"),
    "a chance of zero": CLEAN.replace("2 : 1/4", "2 : 1/4\n0 : 0"),
    "placeholders": CLEAN.replace("1/2", "$h").replace("@rew", "@placeholders\n$h : 1/2\n@rew"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_reads_as_the_clean_file(file, spelling):
    clean = read_drn(file(CLEAN), "goal", "time", MIN)
    assert nx.utils.graphs_equal(read_drn(file(SPELLINGS[spelling]), "goal", "time", MIN), clean)


def test_names_may_be_typed_in_any_case(file):
    assert solve(read_drn(str(file(CLEAN)), " Goal ", "TIME", "Min")).value == 6


FAULTS = [
    ("0 : 1/2\n\t\t1 : 1/2", "0 : 0.333\n\t\t1 : 0.666", 14, "sum to 999/1000 (0.999), not 1"),
    ("2 : 1/4", "2 : 1e9000", 17, "sum to"),
    ("2 : 1/4", "2 : 0.2500001", 17, "1.0000001"),
    ("2 : 1/4", "2 : 0,25", 19, "'0,25' is not a number"),
    ("2 : 1/4", "2 : 1/0", 19, "'1/0' is not a number"),
    ("2 : 1/4", "2 : -1/4", 19, "cannot be a probability"),
    ("2 : 1/4", "2 : 1e999999999", 19, "exponent"),
    ("2 : 1/4", "2 : $x", 19, "$x"),
    ("2 : 1/4", "3 : 1/4", 19, "no state 3"),
    ("2 : 1/4", "2 1/4", 19, "cannot be read"),
    ("[2, 1]", "[2,5, 1]", 14, "one reward for each"),
    ("[2, 1]", "[2, 1", 14, "no list of rewards"),
    ("[1, 0] init", "init [1, 0]", 13, "Rewards come before the labels"),
    ("[1, 0] init", "init[1,0]", 13, "'init[1,0]' is no label"),
    ("[1, 0] init", '"init"[1,0]', 13, "is no label"),
    ("[1, 0] init", "[1, 0] init [2, 0]", 13, "'[2,' is no label"),
    ("[1, 0] init", "1 0 init", 13, "'1' is no label"),
    ("[1, 0] init", "(1) init", 13, "'(1)' is no label"),
    ("[1, 0] init", "[1, 0] !3 init", 13, "'!3' is no label"),
    ("[1, 0] init", "[1, 0] init {2}", 13, "'{2}' is no label"),
    ("[1, 0] init", "[1, 0] init # goal", 13, "'#' is no label"),
    ("[1, 0] init", "[1, 0] init ! goal", 13, "'!' is no label"),
    ("[1, 0] init", "[1, 0] goal, init", 13, "'goal,' is no label"),
    ("[1, 0] init", "[1, 0] init goal\u200b", 13, "is no label"),
    ('"in the pit"', '"not the goal', 23, "is no label"),
    ('"in the pit"', "'not a goal at all'", 23, "is no label"),
    ('"in the pit"', "\u201cnot a goal at all\u201d", 23, "is no label"),
    ("walk [2, 1]", "walk slowly [2, 1]", 14, "'slowly [2, 1]'"),
    ("walk [2, 1]", "walk 2", 14, "'2' is no list of rewards"),
    ("walk [2, 1]", "walk [2, 1] 2 : 1", 14, "'2 : 1'"),
    ("@parameters\n", "@parameters\n2", 5, "'2' cannot be a parameter"),
    ("@parameters\n", "@parameters\np=1/2", 5, "cannot be a parameter"),
    ("time fuel", "time", 13, "Give each reward model a name"),
    ("time fuel", " time", 13, "Give each reward model a name"),
    ("time fuel", " time  ", 13, "Give each reward model a name"),
    ("state 1", "state 2", 20, "state 1 is due"),
    ("\taction 0 [0, 0]\n\t\t0 : 1\n", "", 20, "State 1 has no action"),
    ("MDP", "CTMC", 2, "CTMC"),
    ("MDP", "DTMC", 17, "second action"),
    ("rational", "double-interval", 3, "double-interval"),
    ("@parameters", "@colours", 4, "@colours"),
    ("@nr_states\n3", "@nr_states\n2", 19, "no state 2"),
    ("@nr_states\n3", "@nr_states\n4", 25, "after 3 states"),
    ("@nr_states\n3", "@nr_states\nthree", 9, "three"),
    ("@nr_choices\n4", "@nr_choices\n5", 25, "after 4 choices"),
    (" init", "", 12, "No state is labelled init"),
    (" goal", " goal init", 20, "second state"),
    ("goal", "gaol", 12, "no label 'goal'"),
    ("time", "thyme", 6, "no reward model 'time'"),
]


@pytest.mark.parametrize(("right", "wrong", "line", "complaint"), FAULTS)
def test_a_fault_is_named_with_its_file_and_line(file, right, wrong, line, complaint):
    with pytest.raises(FormatError) as caught:
        read_drn(file(CLEAN.replace(right, wrong)), "goal", "time")
    assert f"model.drn, line {line}: " in str(caught.value)
    assert complaint in str(caught.value)


def test_an_unknown_label_is_answered_with_the_known_ones(file):
    with pytest.raises(FormatError, match="'init', 'goal', 'over', 'in the pit'"):
        read_drn(file(CLEAN), "won")


def test_a_file_cut_anywhere_is_refused(file):
    for size in range(len(CLEAN.rstrip())):
        with pytest.raises(FormatError, match=r"model\.drn, line \d+"):
            read_drn(file(CLEAN[:size]), "goal")


@pytest.mark.parametrize("content", [CLEAN.encode("utf-16"), bz2.compress(CLEAN.encode())])
def test_other_bytes_than_utf_8_are_named(file, content):
    with pytest.raises(FormatError, match="UTF-8"):
        read_drn(file(content), "goal")


def test_a_claim_of_too_many_states_is_refused_at_once(file):
    with pytest.raises(TooLargeError, match=r"line 9: .*1,000,000,000,000 states") as caught:
        read_drn(file(CLEAN.replace("\n3\n", f"\n{10**12}\n")), "goal")
    assert isinstance(caught.value, FormatError)


def test_bad_arguments(file):
    with pytest.raises(RulesError, match="by=MAX"):
        read_drn(file(CLEAN), "goal", by="best")
    with pytest.raises(RulesError, match="For reward"):
        read_drn(file(CLEAN), "goal", ["time"])
    with pytest.raises(FormatError, match="not a file's name"):
        read_drn(0, "goal")


@pytest.mark.parametrize("by", [MAX, MIN])
def test_missing_the_target_is_worth_oo_even_at_a_loss(file, by):
    trapped = CLEAN.replace("0 : 1/2", "2 : 1/2").replace("state 2 [0, 0]", "state 2 [-1, 0]")
    assert solve(read_drn(file(trapped), "goal", "time", by)).value == oo


def test_losses_on_the_way_count(file):
    assert solve(read_drn(file(CLEAN), "over", -1, MIN)).value == -2


PARAMETRIC = (MODELS / "parametric.drn").read_text()


def test_parameters_become_symbols(file):
    p, rate = Symbol("p"), Symbol("lambda")
    steps = solve(read_drn(file(PARAMETRIC), "goal", 1)).value
    assert cancel(steps - (1 + p * rate) / (p**2 + p * (1 - p) * rate)) == 0


@pytest.mark.parametrize(
    "formula", ["q", "__import__('os')", "p.real", "p^p", "1/(p-p)", "((p+1)^9999)^9999", "p p"]
)
def test_a_formula_is_parsed_and_never_run(file, formula):
    with pytest.raises(FormatError, match="line 20"):
        read_drn(file(PARAMETRIC.replace("2 : p\n", f"2 : {formula}\n")), "goal")


def test_a_formula_too_long_to_print_is_still_refused_by_its_line(file):
    text = CLEAN.replace("@parameters\n", "@parameters\np").replace("2 : 1/4", "2 : 1e9000+p")
    with pytest.raises(FormatError, match="line 17: The probabilities sum to"):
        read_drn(file(text), "goal")


def test_a_fraction_of_any_length(file):
    text = CLEAN.replace("3/4", f"{'9' * 5000}/1{'0' * 5000}").replace("1/4", "1e-5000")
    assert solve(read_drn(file(text), "goal", by=MIN)).value == 1 - Fraction(1, 10**5000)


@pytest.mark.parametrize(("target", "reward", "by", "value"), QUESTIONS)
@pytest.mark.storm
def test_storm_gives_the_same_values(file, target, reward, by, value):
    if " " in target or reward == 0.5:
        pytest.skip("Storm's properties cannot say this")
    quantity = "P" if reward is None else "T" if reward == 1 else f'R{{"{reward}"}}'
    assert storm_value(file(CLEAN), f'{quantity}{by}=? [F "{target}"]') == value


@pytest.mark.storm
def test_what_storm_exports_is_read(tmp_path):
    stormpy = pytest.importorskip("stormpy")
    (tmp_path / "walk.nm").write_text(
        """mdp
        module walk
          x : [0..3] init 1;
          [bold] x>0 & x<3 -> 1/3 : (x'=3) + 2/3 : (x'=0);
          [shy] x>0 & x<3 -> 3/5 : (x'=x+1) + 2/5 : (x'=x-1);
        endmodule
        label "top" = x=3;"""
    )
    options = stormpy.BuilderOptions(build_full=True)
    program = stormpy.parse_prism_program(tmp_path / "walk.nm")
    model = stormpy.build_model[stormpy.Rational](program, options=options)
    stormpy.io.export_to_drn(model, tmp_path / "walk.drn")
    best = solve(read_drn(tmp_path / "walk.drn", "top"))
    # The gambler's ruin: (1 - 2/3) / (1 - (2/3)**3).
    assert (best.value, best.best(0)) == (Rational(9, 19), ("shy",))
