"""The SELECT: a 0/1 column for each formula, with comments on what it expects of the table."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from corrviz.encoding import Encoder
from corrviz.errors import CorrvizError
from corrviz.export.inputs import readers_of, table_readers
from corrviz.export.sql.columns import ALIAS, negation
from corrviz.export.sql.databases import dialect_named
from corrviz.export.sql.derived import sql_column
from corrviz.export.sql.dialect import LONGEST_CHAIN, Dialect, in_groups, is_among
from corrviz.export.sql.notes import conversions, expectation, untried
from corrviz.formula import Condition, Formula, Kind

# Code is kept as lines until the end, so that indenting never reaches into a quoted line break.
Lines = list[str]

_CONNECTIVES = {"&": "AND", "|": "OR"}  # any other operator counts its true parts


def render_sql(
    formulas: Mapping[str, Formula],
    table: Sequence[str],
    dialect: str,
    keep: Sequence[str],
    encoder: Encoder,
) -> str:
    """Return a SELECT of the `keep` columns and a 0/1 column per formula."""
    return "\n".join(select_lines(formulas, dialect_named(dialect, table), keep, encoder))


def select_lines(
    formulas: Mapping[str, Formula], dialect: Dialect, keep: Sequence[str], encoder: Encoder
) -> Lines:
    """Do the work of `render_sql`, for a statement that may go inside another."""
    if not formulas:
        raise CorrvizError("There are no features, and a SELECT needs at least one.")
    if not 1 <= len(dialect.table) <= 3:
        raise CorrvizError("Name the table, or its parts, as in ('sales', 'customers').")
    readers = readers_of(formulas.values(), encoder)
    sources = table_readers(readers, encoder)
    _check_distinct([reader.name for reader in sources], dialect)
    check_outputs(keep, list(formulas), dialect)
    worded = {it.column for formula in formulas.values() for it in formula.conditions if it.label}
    columns: dict[tuple[str, Kind], Any] = {  # each has the comparisons that suit its kind
        key: sql_column(reader, encoder, dialect, has_words=reader.name in worded)
        for key, reader in readers.items()
    }

    def leaf(condition: Condition) -> Lines:
        test = condition.apply(columns[condition.column, condition.kind])
        return [negation(test, dialect) if condition.negated else test]

    notes = [line for sentence in untried(dialect) for line in comment(sentence)]
    for reader in sources:
        wanted = expectation(reader, dialect, reader.name in worded)
        for sentence in (f"must hold {wanted}", *conversions(reader, dialect)):
            notes += comment(f'"{_harmless(reader.name)}" {sentence}')
    selected = [[f"{ALIAS}.{dialect.name(name)}"] for name in keep]
    for name, formula in formulas.items():
        used = dict.fromkeys((it.column, it.kind) for it in formula.conditions)
        guards = [guard for key in used if (guard := columns[key].guard())]
        *lines, last = _bit(formula.fold(leaf, _combine), guards)
        selected.append(
            [*comment(_harmless(str(formula))), *lines, f"{last} AS {dialect.name(name)}"]
        )
    return ["SELECT", *indented([*notes, *listed(selected)]), f"FROM {dialect.source} AS {ALIAS}"]


def check_outputs(keep: Sequence[str], added: Sequence[str], dialect: Dialect) -> None:
    """Refuse a result in which two columns would have one name."""
    _check_distinct([*keep, *added], dialect)
    if clash := [name for name in keep if name in added]:
        raise CorrvizError(
            f"{clash[0]!r} names both a kept column and a feature. Rename the feature."
        )


def comment(text: str) -> Lines:
    """Return comment lines, for text that holds nothing of a user's but what is `_harmless`."""
    return [f"-- {line}" for line in textwrap.wrap(text, 94, break_on_hyphens=False)]


def indented(lines: Lines) -> Lines:
    """Return the lines one level deeper."""
    return [f"  {line}" for line in lines]


def listed(items: Sequence[Lines]) -> Lines:
    """Return the items' lines, with commas between the items."""
    *others, final = items
    return [line for *lines, last in others for line in (*lines, f"{last},")] + final


def _check_distinct(names: Sequence[str], dialect: Dialect) -> None:
    """Refuse names that the database would take for one, and so read the wrong column."""
    seen: dict[bytes, str] = {}
    for name in names:
        if (first := seen.setdefault(dialect.name_key(name), name)) != name:
            raise CorrvizError(
                f"{dialect.key} cannot tell the names {first!r} and {name!r} apart. Rename one."
            )


def _harmless(text: str) -> str:
    """Remove line breaks, and whatever a script splitter or a driver could trip over."""
    text = text.translate(str.maketrans("{}", "()"))
    return "".join(it if it.isalnum() or it in " _-.,()<>=!" else "_" for it in text)


def _combine(formula: Formula, parts: list[Lines]) -> Lines:
    """Return a test that is true where the formula is, and false or unknown elsewhere."""
    accepted = formula.accepted
    if not parts or not accepted:
        return [f"1 = {int(0 in accepted)}"]
    if len(parts) == 1 and accepted == range(1, 2):
        return parts[0]
    if connective := _CONNECTIVES.get(formula.operator.symbol):
        return ["(", *joined(connective, parts), ")"]
    if len(accepted) == 1 or accepted.step > 1:
        test = is_among(")", list(map(str, accepted)))
    else:
        test = f") BETWEEN {accepted[0]} AND {accepted[-1]}"
    return ["(", *joined("+", list(map(_bit, parts))), test]


def joined(word: str, parts: list[Lines]) -> Lines:
    """Return the parts with a word such as OR or + between them."""
    if len(parts) > LONGEST_CHAIN:
        return joined(word, [["(", *joined(word, group), ")"] for group in in_groups(parts)])
    later = (line for first, *rest in parts[1:] for line in (f"{word} {first}", *rest))
    return indented([*parts[0], *later])


def _bit(test: Lines, guards: Sequence[str] = ()) -> Lines:
    first, *later = [*guards, f"WHEN {test[0]}"]
    lines = [f"CASE {first}", *later, *test[1:]]
    return [*lines[:-1], f"{lines[-1]} THEN 1 ELSE 0 END"]
