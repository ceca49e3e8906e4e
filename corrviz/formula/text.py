"""A rule of one's own as one line of text, such as ``arr_delay > 15``, and back.

This is how a rule is typed and remembered as a target. It covers what `corrviz.col` can say.
"""

import json
import re
from collections.abc import Callable
from functools import reduce
from operator import and_, eq, ge, gt, le, lt, ne, or_, xor
from typing import Any, NoReturn

from corrviz.errors import CorrvizError
from corrviz.formula.builder import at_least, col
from corrviz.formula.conditions import Condition, show_value
from corrviz.formula.tree import Formula, as_formula
from corrviz.limits import MAX_DEPTH

_SIGNS: dict[str, Callable[..., Any]] = {
    "<=": le, ">=": ge, "==": eq, "!=": ne, "<": lt, ">": gt, "=": eq,
}  # fmt: skip
_JOINS = {"OR": or_, "XOR": xor, "AND": and_}  # from the loosest to the tightest
_WORDS = r"AND|OR|XOR|NOT|has|in(?= *\{)|is (?:not )?missing|at least \d+ of"
_MARK = re.compile(rf"(?:{'|'.join(_SIGNS)}|[(){{}},]|(?<![^\s()])(?:{_WORDS})(?![^\s(){{,]))")
_TOKEN = re.compile(rf'("(?:[^"\\]|\\.)*"|{_MARK.pattern})')


def is_rule_text(text: str) -> bool:
    """Return whether text has a comparison in it, unlike most names of columns."""
    return any(it in (*_SIGNS, "has", "in") or it.startswith("is ") for it in _MARK.findall(text))


def write_rule(rule: Formula | Condition) -> str:
    """Return the text that `parse_rule` reads as this rule.

    >>> write_rule((col("delay (min)") > 15) & ~col("items").has("milk"))
    '"delay (min)" > 15 AND NOT items has milk'
    """

    def branch(node: Formula, parts: list[tuple[str, bool]]) -> tuple[str, bool]:
        """Return a part's text, and whether it needs brackets inside another."""
        n, accepted = len(parts), node.accepted
        if accepted == range(1, 2) and n == 1:
            return parts[0]
        texts = [f"({text})" if is_open else text for text, is_open in parts]
        if node.type != "m_of_n" and n:
            return f" {node.type.partition('_')[0].upper()} ".join(texts), True
        of = f"of ({', '.join(texts)})"
        ends = [f"at least {accepted[0]} {of}"] if n and accepted[0] else []
        ends += [f"NOT at least {accepted[-1] + 1} {of}"] if n and accepted[-1] < n else []
        return (" AND ".join(ends), len(ends) > 1) if ends else _refuse(node)

    return as_formula(rule).fold(_write_condition, branch)[0]


def _write_condition(condition: Condition) -> tuple[str, bool]:
    name, test = _quoted(condition.column), condition.test
    values = [_quoted(show_value(value)) for value in condition.values]
    if test in _SIGNS:
        parts = [f"{name} {test} {values[0]}"]
    elif test == "between":
        parts = [f"{name} > {values[0]}", f"{name} <= {values[1]}"]
    elif test == "in":
        parts = [f"{name} in {{{', '.join(values)}}}" if values[1:] else f"{name} = {values[0]}"]
    elif test == "has":
        parts = [f"{name} has {value}" for value in values]
    elif test == "missing":
        return f"{name} is {'not ' * condition.negated}missing", False
    else:
        _refuse(condition)
    text, is_open = (" OR " if test == "has" else " AND ").join(parts), len(parts) > 1
    if condition.negated:
        return f"NOT ({text})" if is_open else f"NOT {text}", False
    return text, is_open


def _refuse(rule: Formula | Condition) -> NoReturn:
    raise CorrvizError(f"'{rule}' cannot be a target. Make a column of it, and name that.")


def _quoted(text: str) -> str:
    is_plain = text == text.strip("' ") and text.isprintable() and '"' not in text
    return (
        text
        if text and is_plain and not _MARK.search(text)
        else json.dumps(text, ensure_ascii=False)
    )


def parse_rule(text: str) -> Formula:
    """Return the rule that a line of text spells.

    >>> print(parse_rule("delay>15 OR plan in {basic, 'plus'} AND items has milk"))
    delay > 15 OR (plan in {basic, plus} AND items has milk)
    """
    parser = _Parser(text)
    rule = parser.joined()
    if parser.tokens:
        parser.fail("AND, OR or XOR")
    return rule


class _Parser:
    """Recursive descent. `tokens` are those left, in reverse."""

    def __init__(self, text: str) -> None:
        self.text, self.depth = text, 0
        self.tokens = [token.strip() for token in reversed(_TOKEN.split(text)) if token.strip()]

    def joined(self, level: int = 0) -> Formula:
        """Read parts with the connective of this level, or a tighter one, between them."""
        if level == len(_JOINS):
            return self.part()
        word = list(_JOINS)[level]
        return reduce(_JOINS[word], self.several(lambda: self.joined(level + 1), word))

    def part(self) -> Formula:
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            self.fail("fewer brackets")
        if self.takes("NOT"):
            rule = ~self.part()
        elif self.takes(r"\("):
            rule = self.joined()
            self.expect(")")
        elif least := self.takes(r"at least \d+ of"):
            self.expect("(")
            rule = at_least(int(least.split()[2]), self.several(self.joined, ","))
            self.expect(")")
        else:
            rule = self.condition()
        self.depth -= 1
        return as_formula(rule)

    def condition(self) -> Formula:
        column = col(self.word("a column's name"))
        if sign := self.takes("|".join(_SIGNS)):
            return _SIGNS[sign](column, self.value())
        if self.takes("has"):
            return column.has(self.word("an item"))
        if test := self.takes("is (not )?missing"):
            return ~column.is_missing() if "not" in test else column.is_missing()
        self.expect("in", "a comparison")
        self.expect("{")
        values = self.several(self.value, ",")
        self.expect("}")
        return column.isin(values)

    def value(self) -> object:
        """Read a number if that keeps its spelling, as 007 and 1.10 would not; else text."""
        text = self.word("a value")
        if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", text) and show_value(float(text)) == text:
            return float(text)
        return {"True": True, "False": False}.get(text, text)

    def word(self, wanted: str) -> str:
        if not self.tokens or _MARK.fullmatch(self.tokens[-1]):
            self.fail(wanted)
        token = self.tokens.pop()
        try:
            return json.loads(token) if token.startswith('"') else re.sub("^'(.*)'$", r"\1", token)
        except ValueError:
            self.fail("a closing quote")

    def several(self, read: Callable[[], Any], between: str) -> list[Any]:
        found = [read()]
        while self.takes(between):
            found.append(read())
        return found

    def takes(self, pattern: str) -> str:
        return self.tokens.pop() if self.tokens and re.fullmatch(pattern, self.tokens[-1]) else ""

    def expect(self, token: str, wanted: str = "") -> None:
        if not self.takes(re.escape(token)):
            self.fail(wanted or repr(token))

    def fail(self, wanted: str) -> NoReturn:
        where = f"before {self.tokens[-1]!r}" if self.tokens else "at its end"
        raise CorrvizError(
            f"{self.text!r} is no column, and as a rule it needs {wanted} {where}. Write one such "
            "as delay > 15 or items has milk, with double quotes around any odd name or value."
        )
