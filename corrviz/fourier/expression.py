"""Reads a typed Boolean function. The text is parsed by the grammar below and is never run."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from corrviz.bits import Mask, combine
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import FormulaType
from corrviz.fourier.spectra import boolean_rows
from corrviz.fourier.transform import checked_table, default_names, digits, positions

MAX_INPUTS = 64
MAX_TABLE_INPUTS = 20
MAX_LENGTH = 10_000
_MAX_DEPTH = 40

_Rule = Callable[[Mask], Mask]  # (rows, inputs) -> (rows,)
_TOKEN = re.compile(r"[^\W\d]\w*|[0-9]+|&&|\|\||\S")
_SPELLINGS = {"&": "and", "&&": "and", "∧": "and", "|": "or", "||": "or", "∨": "or", "^": "xor"}
_SPELLINGS |= {"⊕": "xor", "~": "not", "!": "not", "¬": "not", "true": "1", "false": "0"}
_LOOSEST_FIRST: tuple[FormulaType, ...] = ("or", "xor", "and")
_CALLS = ("majority", "maj", "parity", "mux", "atleast", "and", "or", "xor")


@dataclass(frozen=True)
class BooleanFunction:
    """A parsed function. Call it on 0/1 (rows, inputs) to get one Boolean for each row.

    Attributes
    ----------
    text
        What was typed.
    names
        The inputs, in the order of the columns that the function takes.

    Examples
    --------
    >>> function = parse_function("rain AND NOT hat")
    >>> function.names, function([[0, 1], [1, 1]]).tolist()
    (('hat', 'rain'), [True, False])
    """

    text: str
    names: tuple[str, ...]
    _rule: _Rule = field(repr=False, compare=False)

    @property
    def n_inputs(self) -> int:
        """How many inputs it takes."""
        return len(self.names)

    def __call__(self, inputs: ArrayLike) -> Mask:
        return self._rule(boolean_rows(inputs, self.n_inputs))

    def truth_table(self) -> Mask:
        """Return its value on every input, in counting order."""
        if self.n_inputs > MAX_TABLE_INPUTS:
            raise CorrvizError(
                f"A function of {self.n_inputs} inputs has too long a truth table; the limit is "
                f"{MAX_TABLE_INPUTS} inputs. kushilevitz_mansour needs no table."
            )
        return self(digits(np.arange(2**self.n_inputs), self.n_inputs))


def parse_function(text: str) -> BooleanFunction:
    """Read a formula, or a truth table such as ``0110``.

    A formula has ``NOT``, ``AND``, ``XOR`` and ``OR`` (binding in that order; also ``~ & ^ |``),
    brackets, ``majority(...)``, ``parity(...)``, ``atleast(k, ...)`` and
    ``mux(address..., data...)``. Inputs named ``x1``, ``x2``, ... take those positions, and other
    names are sorted.

    Parameters
    ----------
    text
        The formula or the truth table. It is parsed, never run.

    Returns
    -------
    BooleanFunction
        A callable on 0/1 rows, with `names`, `n_inputs` and `truth_table()`.

    Examples
    --------
    >>> parse_function("a AND NOT b").truth_table().tolist()
    [False, False, True, False]
    >>> parse_function("x2 ^ x4").names
    ('x1', 'x2', 'x3', 'x4')
    """
    if len(text) > MAX_LENGTH:
        raise CorrvizError(f"The function is over {MAX_LENGTH:,} characters long. Shorten it.")
    cells = re.sub(r"[\s,]", "", text)
    if re.fullmatch("[01]{2,}", cells):
        return _from_table(text, cells)
    parser = _Parser(text)
    rule = parser.whole()
    if not parser.names:
        raise CorrvizError("The function has no input. Use at least one, as in x1 AND x2.")
    return BooleanFunction(text, parser.names, rule)


def _from_table(text: str, cells: str) -> BooleanFunction:
    table = checked_table([cell == "1" for cell in cells]) > 0
    names = default_names(len(cells).bit_length() - 1)
    return BooleanFunction(text, names, lambda rows: table[positions(rows)])


class _Parser:
    """Recursive descent, with a method for each rule of the grammar."""

    def __init__(self, text: str) -> None:
        matches = list(_TOKEN.finditer(text))
        self.typed = [(match[0], match.start() + 1) for match in matches]
        folded = (match[0].lower() for match in matches)
        self.tokens = [*(_SPELLINGS.get(token, token) for token in folded), ""]
        self.at = self.depth = 0
        self.names = _input_names(
            {
                token
                for token, following in zip(self.tokens, self.tokens[1:], strict=False)
                if _is_name(token) and following != "("
            }
        )

    def whole(self) -> _Rule:
        rule = self._chain(0)
        if self.tokens[self.at]:
            self._fail("AND, OR or XOR")
        return rule

    def _chain(self, level: int) -> _Rule:
        if level == len(_LOOSEST_FIRST):
            return self._operand()
        parts = [self._chain(level + 1)]
        while self._take(_LOOSEST_FIRST[level]):
            parts.append(self._chain(level + 1))
        return parts[0] if len(parts) == 1 else _call(_LOOSEST_FIRST[level], parts)

    def _operand(self) -> _Rule:
        negated = False
        while self._take("not"):
            negated = not negated
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise CorrvizError(f"Brackets nest more than {_MAX_DEPTH} deep. Flatten the function.")
        rule = self._atom()
        self.depth -= 1
        return (lambda rows: ~rule(rows)) if negated else rule

    def _atom(self) -> _Rule:
        token = self.tokens[self.at]
        if self._take("("):
            rule = self._chain(0)
            self._expect(")")
            return rule
        if self._take("0") or self._take("1"):
            return lambda rows: np.full(len(rows), token == "1")
        if token.isidentifier() and self.tokens[self.at + 1] == "(":
            return self._arguments(token)
        if not _is_name(token):
            self._fail("an input such as x1")
        self.at += 1
        column = self.names.index(token)
        return lambda rows: rows[:, column]

    def _arguments(self, name: str) -> _Rule:
        if name not in _CALLS:
            raise CorrvizError(f"There is no function {name!r}. {suggest(name, _CALLS)}")
        self.at += 2
        least = 0
        if name == "atleast":
            if not re.fullmatch("[0-9]{1,4}", self.tokens[self.at]):
                self._fail("how many must be true, as in atleast(2, x1, x2, x3),")
            least = int(self.tokens[self.at])
            self.at += 1
            self._expect(",")
        parts = [self._chain(0)]
        while self._take(","):
            parts.append(self._chain(0))
        self._expect(")")
        return _call(name, parts, least)

    def _take(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            self._fail(repr(token))

    def _fail(self, wanted: str) -> NoReturn:
        if self.at == len(self.typed):
            raise CorrvizError(f"The function ends too soon: expected {wanted} next.")
        token, place = self.typed[self.at]
        raise CorrvizError(f"Expected {wanted} at character {place}, but found {token!r}.")


def _is_name(token: str) -> bool:
    return token.isidentifier() and token not in ("not", *_LOOSEST_FIRST)


def _input_names(used: set[str]) -> tuple[str, ...]:
    def natural(name: str) -> tuple[str, int, str]:
        return name.rstrip("0123456789"), len(name), name

    names = sorted(used, key=natural)
    if names and all(re.fullmatch("x[1-9][0-9]{0,2}", name) for name in names):
        names = list(default_names(int(names[-1][1:])))
    if len(names) > MAX_INPUTS:
        raise CorrvizError(f"The function has {len(names)} inputs. Use at most {MAX_INPUTS}.")
    return tuple(names)


def _call(name: str, parts: list[_Rule], least: int = 0) -> _Rule:
    n_address = len(parts).bit_length() - 1
    if name == "mux" and (n_address == 0 or n_address + 2**n_address != len(parts)):
        raise CorrvizError(
            f"mux takes k address inputs and then 2^k data inputs, not {len(parts)} in all. "
            "Give 3, 6, 11 or 20."
        )

    def rule(rows: Mask) -> Mask:
        values = np.array([part(rows) for part in parts])
        if name == "mux":
            return values[n_address + positions(values[:n_address].T), np.arange(len(rows))]
        if name in ("majority", "maj", "atleast"):
            return values.sum(axis=0) >= (least if name == "atleast" else len(parts) // 2 + 1)
        return combine("xor" if name == "parity" else name, values)

    return rule
