"""Parsing DRN, Storm's explicit format: sections that start with `@`, and then the states.

The format is described at https://www.stormchecker.org/documentation/background/drn.html.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import sympy

from symgame.distributions.outcomes import check_sum, read_weight
from symgame.errors import FormatError, TooLargeError
from symgame.formats.infix import read_infix
from symgame.formats.lines import Lines, require_text
from symgame.formats.numerals import before_rounding, read_rational
from symgame.numbers.reading import Number, is_symbolic, read_number, show, to_sympy

_SECTIONS = (
    *("type", "value_type", "parameters", "placeholders"),
    *("reward_models", "nr_states", "nr_choices", "model"),
)
_BEFORE_COMMENT = re.compile(r'(?:"[^"]*"|[^/]|/(?!/))*+')
_SECTION = re.compile(r"@\s*(\w*)\s*:?(.*)")
_ENTRY = re.compile(r'(state|action)\s+("[^"]+"|[^\s\[]+)\s*(?:\[([^\]]*)\])?(.*)', re.IGNORECASE)
_LABEL = re.compile(r'"([^"]+)"(?!\S)|(\S+)')
# Without quotes, a label has a letter or a digit, and none of the marks of a list of rewards, an
# observation, an exit rate (`!3`), a comment or a separator.
_BARE_LABEL = re.compile(r"""(?!['%:]|![\d.]|/\*)(?=.*\w)[^][{},;#"\u2018-\u201f]+""")
_NUMERIC = re.compile(r"[(<]?[-+]?\.?\d[-+\d./eE]*[)>]?")
_CUT = "The file may have been cut short."


class DrnAction(NamedTuple):
    """One way to leave a state."""

    line: int
    name: str
    rewards: tuple[Number, ...]
    successors: dict[int, Number]


class DrnState(NamedTuple):
    """A state's labels and rewards, and its actions."""

    line: int
    labels: tuple[str, ...]
    rewards: tuple[Number, ...]
    actions: list[DrnAction]


class Drn:
    """The checked contents of a file."""

    def __init__(self, lines: Lines, max_states: int) -> None:
        self._lines = lines
        self._max_states = max_states
        self._numbers: dict[str, Number] = {}
        self._symbols: dict[str, Any] = {}
        self._counts: dict[str, int] = {}
        self._checked_chances: set[tuple[Number, ...]] = set()
        self._placeholders: dict[str, str] = {}
        self._row: list[tuple[int, str]] = []  # the last action's successors, and chances as text
        self._before_rounding = cache(before_rounding)
        self._actions = 0
        self._has_rewards = False
        self.type = ""
        self._reward_line = ""
        self.reward_names: list[str] = []
        self.unnamed_reward = ""
        self.section_lines: dict[str, int] = {}
        self.states: list[DrnState] = []
        texts = self._texts()
        self._read_header(texts)
        self._read_model(texts)

    def _texts(self) -> Iterator[str]:
        for line in self._lines:
            if "//" in line and (before := _BEFORE_COMMENT.match(line)):
                line = before[0].rstrip()
            if line:
                require_text(line)
                yield line

    def _read_header(self, texts: Iterator[str]) -> None:
        section = ""
        for text in texts:
            if match := _SECTION.fullmatch(text):
                section, text = match[1].lower(), match[2].strip()
                if section not in _SECTIONS or section in self.section_lines:
                    raise FormatError(
                        f"The section @{section} is unknown or comes twice.",
                        f"The sections are @{', @'.join(_SECTIONS)}.",
                    )
                self.section_lines[section] = self._lines.number
            if text:
                self._read_section(section, text)
            if section == "model":
                if not self.type or "nr_states" not in self._counts:
                    raise FormatError("@type and @nr_states must be given before @model.")
                return
        raise FormatError("The file ends before @model.", _CUT)

    def _read_section(self, section: str, text: str) -> None:
        if section == "type" and not self.type:
            self.type = text.upper()
            if self.type not in ("DTMC", "MDP"):
                raise FormatError(
                    f"The model's type is {show(text, 60)}, not DTMC or MDP.",
                    "symgame has no continuous time and no hidden information.",
                )
        elif section == "value_type":
            if text.lower() not in ("rational", "double", "parametric"):
                raise FormatError(
                    f"Values of type {show(text, 60)} cannot be read.",
                    "Export the model with rational, double or parametric values.",
                )
        elif section == "parameters":
            for name in _names(text):
                if not name.isidentifier():
                    raise FormatError(f"{show(name, 60)} cannot be a parameter's name.")
                self._symbols[name] = sympy.Symbol(name)
        elif section == "placeholders" and text.startswith("$") and ":" in text:
            name, _, value = (part.strip() for part in text.partition(":"))
            if name in self._numbers:
                raise FormatError(f"The placeholder {name} is defined twice.")
            self._numbers[name] = self._number(value)
            self._placeholders[name] = self._placeholders.get(value, value)
        elif section == "reward_models":
            self.reward_names += _names(text)
            self._reward_line = self._lines.unstripped.rstrip("\n")
            if len(set(self.reward_names)) < len(self.reward_names):
                raise FormatError("Two reward models have the same name.")
        elif section in ("nr_states", "nr_choices") and section not in self._counts:
            self._counts[section] = _count(text, f"a count for @{section}")
            self._check_size(self._counts[section], f"claims {self._counts[section]:,}", section)
        else:
            raise FormatError(
                f"{show(text, 60)} is out of place.",
                "A DRN file has sections such as @type: MDP, and its states come after @model.",
            )

    def _check_size(self, count: int, what: str, section: str) -> None:
        if count > self._max_states:
            raise TooLargeError(
                f"The file {what} {section[3:]}, and the limit is {self._max_states:,}.",
                "If that count is right, pass a larger max_states.",
            )

    def _read_model(self, texts: Iterator[str]) -> None:
        states, size = self.states, self._counts["nr_states"]
        action = None
        for text in texts:
            if entry := _ENTRY.fullmatch(text):
                self._check_chances(action)
                action = self._read_entry(*entry.groups(""))
            elif action is not None and ":" in text:
                number, _, chance = text.partition(":")
                to = _count(number, "a state's number")
                if to >= size:
                    raise FormatError(f"There is no state {to}: @nr_states is {size}.")
                action.successors[to] = action.successors.get(to, 0) + read_weight(
                    self._number(chance)
                )
                self._row.append((to, chance.strip()))
            else:
                raise FormatError(
                    f"{show(text, 60)} cannot be read here.",
                    "Under `state 0` comes `action 0`, and under that lines such as `1 : 1/2`.",
                )
        found = {"nr_states": len(states), "nr_choices": self._actions}
        for section, count in self._counts.items():
            if count != found[section]:
                raise FormatError(
                    f"The file ends after {found[section]:,} {section[3:]}, "
                    f"but @{section} is {count:,}.",
                    _CUT if count > found[section] else "",
                )
        self._check_chances(action)
        self._require_action()

    def _read_entry(self, word: str, name: str, rewards: str, rest: str) -> DrnAction | None:
        states, line = self.states, self._lines.number
        if word.lower() == "state":
            self._require_action()
            if _count(name, "a state's number") != len(states):
                raise FormatError(f"State {name} stands where state {len(states)} is due.")
            if len(states) == self._counts["nr_states"]:
                raise FormatError(f"State {name} is one too many: @nr_states is {len(states)}.")
            labels = self._labels(rest, has_rewards=bool(rewards))
            states.append(DrnState(line, labels, self._rewards(rewards), []))
            return None
        if rest.strip():
            raise FormatError(
                f"{show(rest.strip(), 60)} is no list of rewards that can stand here.",
                "An action has one name and then its rewards, as in `action roll [1, 0]`.",
            )
        if not states:
            raise FormatError("An action comes before the first state.")
        if self.type == "DTMC" and states[-1].actions:
            raise FormatError("A state of a DTMC has a second action.", "Write @type: MDP.")
        self._actions += 1
        self._check_size(self._actions, "has more", "nr_choices")
        states[-1].actions.append(DrnAction(line, name.strip('"'), self._rewards(rewards), {}))
        return states[-1].actions[-1]

    def _labels(self, text: str, has_rewards: bool) -> tuple[str, ...]:
        found = _LABEL.findall(text)
        for bare in (bare for _, bare in found if bare):
            may_be_reward = self.reward_names and not has_rewards and _NUMERIC.fullmatch(bare)
            if may_be_reward or not (_BARE_LABEL.fullmatch(bare) and bare.isprintable()):
                raise FormatError(
                    f"{show(bare, 60)} is no label, and no list of rewards that can stand here.",
                    "Rewards come before the labels, as in `state 0 [1, 0] init`. Spaces separate "
                    "the labels, and any label may be put in double quotes.",
                )
        return tuple(quoted or bare for quoted, bare in found)

    def _require_action(self) -> None:
        if self.states and not self.states[-1].actions:
            self._lines.number = self.states[-1].line
            raise FormatError(
                f"State {len(self.states) - 1} has no action.",
                "A state where nothing happens has one action, which leads back to it.",
            )

    def _check_chances(self, action: DrnAction | None) -> None:
        row, self._row = self._row, []
        if (
            action is None
            or (chances := tuple(action.successors.values())) in self._checked_chances
        ):
            return
        total = sum(chances)
        if total != 1 and sum((meant := self._unrounded(row)).values()) == 1:
            action.successors.update(meant)
            return
        here, self._lines.number = self._lines.number, action.line
        if not is_symbolic(total) and total != 1:
            near = f" ({to_sympy(total).evalf(20)}".rstrip("0") + ")" if total % 1 else ""
            raise FormatError(
                f"The chances of this action sum to {show(total)}{near}, not 1.",
                "If they were rounded, write fractions such as 1/3; Storm does with --exact.",
            )
        check_sum(chances, "Correct the formulas under this action.")
        self._checked_chances.add(chances)
        self._lines.number = here

    def _unrounded(self, row: list[tuple[int, str]]) -> dict[int, Number]:
        """Return an action's chances as they were before Storm's export rounded them."""
        chances: dict[int, Number] = {}
        for to, text in row:
            meant = self._before_rounding(self._placeholders.get(text, text))
            chances[to] = read_number(chances.get(to, 0) + (meant or self._number(text)))
        return chances

    def _rewards(self, text: str) -> tuple[Number, ...]:
        rewards = tuple(map(self._number, text.split(","))) if text.strip() else ()
        # In [2,5] the comma may be a decimal one, so that is no evidence of another model.
        if rewards and not self._has_rewards and not re.search(r"\d,\d", text):
            self._name_unnamed_models(len(rewards))
        self._has_rewards |= bool(rewards)
        if rewards and len(rewards) != len(self.reward_names):
            raise FormatError(
                f"[{show(text, 60)[1:-1]}] is not one reward for each of "
                f"{show(self.reward_names)}.",
                "Commas separate the rewards; a decimal is written with a point. "
                "Give each reward model a name under @reward_models.",
            )
        return rewards

    def _name_unnamed_models(self, count: int) -> None:
        """Call a reward model that has no name `rew` and its index, as Storm's reader does."""
        names = self.reward_names
        if not names:
            names = [""] * count
        elif count == len(names) + 1:
            # Storm writes a space after each name, so only the spaces show where the empty one is.
            *spaced, last = self._reward_line.split(" ")
            if not last and len(spaced) == count and [x for x in spaced if x] == names:
                names = spaced
        self.reward_names = [
            name or ("" if f"rew{index}" in names else f"rew{index}")
            for index, name in enumerate(names)
        ]
        if names.count("") == 1:
            self.unnamed_reward = self.reward_names[names.index("")]

    def _number(self, text: str) -> Number:
        text = text.strip()
        if text not in self._numbers:
            if text.startswith("$"):
                raise FormatError(f"The placeholder {show(text, 60)} is not defined.")
            found = read_infix(text, self._symbols) if self._symbols else read_rational(text)
            self._numbers[text] = read_number(found)
        return self._numbers[text]


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _count(text: str, what: str) -> int:
    text = text.strip()
    if not (text.isascii() and text.isdigit() and len(text) < 100):
        raise FormatError(f"{show(text, 60)} is not {what}.", "Write it in digits alone.")
    return int(text)
