"""The SELECT: a 0/1 column for each formula, with comments on what it expects of the table."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from corrviz.encoding import Encoder
from corrviz.errors import CorrvizError
from corrviz.export.inputs import readers_of, sources_of, table_readers
from corrviz.export.sql.columns import negation
from corrviz.export.sql.databases import dialect_named
from corrviz.export.sql.declared import column_types, searched_dialect
from corrviz.export.sql.derived import derived_column
from corrviz.export.sql.dialect import ALIAS, LONGEST_CHAIN, Dialect, in_groups, is_among
from corrviz.export.sql.notes import untried
from corrviz.export.sql.typed import own_column
from corrviz.formula import Condition, Formula, Kind

# Code is kept as lines until the end, so that indenting never reaches into a quoted line break.
Lines = list[str]

_CONNECTIVES = {"&": "AND", "|": "OR"}  # any other operator counts its true parts
_CHECKING = (
    "This keeps every row. It only stops the statement at a type or a spelling that the "
    "comparisons above would misread. If it does, export the SQL without that column's type."
)


class Statement:
    """The SELECT of some formulas, which may go inside another.

    The arguments after `encoder` are those of `corrviz.FeatureSet.to_sql`.
    """

    def __init__(
        self,
        formulas: Mapping[str, Formula],
        encoder: Encoder,
        table: Sequence[str],
        dialect: str | None,
        types: Any,
    ) -> None:
        self.formulas = formulas
        self.dialect = dialect_named(
            searched_dialect(encoder) if dialect is None else dialect, table
        )
        readers = readers_of(formulas.values(), encoder)
        sources = table_readers(readers, encoder)
        known = column_types(types, sources, self.dialect)
        labels: dict[str, dict[bool, str]] = {}
        for it in (it for formula in formulas.values() for it in formula.conditions if it.label):
            labels.setdefault(it.column, {})[bool(it.values[0])] = it.label
        # Derived columns may read one of the table's own in another way, or in the same.
        self._own = {
            it: own_column(it, self.dialect, known.get(it.name), labels.get(it.name, {}))
            for reader in readers.values()
            for it in sources_of(reader, encoder)
        }
        self._columns: dict[tuple[str, Kind], Any] = {}  # each has the comparisons of its kind
        for key, reader in readers.items():
            own = [self._own[it] for it in sources_of(reader, encoder)]
            self._columns[key] = derived_column(reader, own) if reader.sources else own[0]

    def notes(self) -> list[str]:
        """Return a sentence for each thing to check or convert before the SQL is run."""
        said = (
            f"Column {reader.name!r} {sentence}"
            for reader, column in self._own.items()
            for sentence in column.notes()[1:]
        )
        return [*dict.fromkeys(said), *untried(self.dialect)]

    def lines(self, keep: Sequence[str], *, check: bool) -> Lines:
        """Return a SELECT of the `keep` columns and a 0/1 column per formula."""
        dialect = self.dialect
        if not self.formulas:
            raise CorrvizError("There are no features, and a SELECT needs at least one.")
        if not 1 <= len(dialect.table) <= 3:
            raise CorrvizError("Name the table, or its parts, as in ('sales', 'customers').")
        _check_distinct([reader.name for reader in self._own], dialect)
        check_outputs(keep, list(self.formulas), dialect)
        sentences = dict.fromkeys(
            f'"{_harmless(reader.name)}" {sentence}'
            for reader, column in self._own.items()
            for sentence in column.notes()
        )
        notes = [line for sentence in (*untried(dialect), *sentences) for line in comment(sentence)]
        selected = [[f"{ALIAS}.{dialect.name(name)}"] for name in keep]
        selected += [self._feature(name, formula) for name, formula in self.formulas.items()]
        return ["SELECT", *indented([*notes, *listed(selected)]), *self._source(check=check)]

    def _feature(self, name: str, formula: Formula) -> Lines:
        used = dict.fromkeys((it.column, it.kind) for it in formula.conditions)
        guards = [guard for key in used if (guard := self._columns[key].guard())]
        *lines, last = _bit(formula.fold(self._test, _combine), guards)
        return [*comment(_harmless(str(formula))), *lines, f"{last} AS {self.dialect.name(name)}"]

    def _test(self, condition: Condition) -> Lines:
        test = condition.apply(self._columns[condition.column, condition.kind])
        return [negation(test, self.dialect) if condition.negated else test]

    def _source(self, *, check: bool) -> Lines:
        """Return the FROM, which may check what the features, once written, assume of the table."""
        source = f"FROM {self.dialect.source} AS {ALIAS}"
        checks = dict.fromkeys(it for column in self._own.values() for it in column.checks())
        if not (check and checks):
            return [source]
        # A CASE for each column lets a columnar database test only its distinct values.
        cases = [[f"1 = CASE WHEN {test}", f"  THEN {error} ELSE 1 END"] for test, error in checks]
        inner = [*comment(_CHECKING), f"SELECT * {source} WHERE", *joined("AND", cases)]
        return ["FROM (", *indented(inner), f") AS {ALIAS}"]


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
