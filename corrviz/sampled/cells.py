"""All rows of a lazy table, merged into a few counted cells that the ordinary measures can read.

The rows of a cell give the same answers to some rules, and have the same class, arm and period.
An amount, such as a numeric target, is replaced within each cell by two values that have its mean
and its variance. So whatever is made of counts, sums and sums of squares is as on all rows.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask, truth_of
from corrviz.cells import values
from corrviz.cells.dates import DAY, to_stamps
from corrviz.cells.missing import without_codes
from corrviz.encoding import ColumnReader, Encoder
from corrviz.encoding.blanks import blank_conditions
from corrviz.encoding.frames import from_engine
from corrviz.export.lazy import Translation, Untranslatable, plain
from corrviz.formula import ITEM_KINDS, Condition, Formula
from corrviz.lazy.expressions import count_true, is_moment, stepwise
from corrviz.options import Options
from corrviz.options.domains import NO_COLUMN
from corrviz.questions.asking import Study, ask
from corrviz.questions.roles import DRAWN, MERGED, left_out
from corrviz.questions.rule_target import fitted_column, read_rule, rule_column, rule_in
from corrviz.sampled.draw import STRATUM, Sample, changed, reader_of

Rule = Condition | Formula

FEW_CELLS = 100_000  # that a query is expected to give
_FEW_GROUPS = 40_000  # up to which grouping by a column costs less than testing its every cell
_TESTS_PER_SHARE = 4  # so many tests of each row cost as much as that many more groups
_MOST_GROUPS, _ROWS_PER_GROUP = 400_000, 25  # which bound those further groups
_MOST_CELLS = 2_000_000  # that a query may give
_COPIES = "(copies)"
_BITS = 30  # answers in one whole number, by which the engine groups faster than by each
_FEW_VALUES = 32  # of a numeric target, each of which gets cells of its own
# Otherwise it is cut at these quantiles, so that a test that allows for skew still sees the tails.
_CUTS = 0.0001, 0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999, 0.9999
_SURPRISE = 8  # standard errors, by which no honest sample differs from its source


class Answers(Encoder):
    """Reads the answers to rules from a table of cells, where they are columns already."""

    def __init__(self, encoder: Encoder, rules: Iterable[Rule]) -> None:
        super().__init__(encoder.readers.values())
        self.names = {rule: f"(answer {at})" for at, rule in enumerate(rules)}

    def evaluate(
        self, conditions: Sequence[Condition], table: Any, doubts: list[str] | None = None
    ) -> Mask:
        truths = [table[self.names[plain(it)]].to_numpy() != it.negated for it in conditions]
        return np.array(truths, bool).reshape(len(conditions), len(table))

    def truth(self, formula: Formula, table: Any) -> Mask:
        name = self.names.get(formula)
        return super().truth(formula, table) if name is None else table[name].to_numpy()


@dataclass(frozen=True, eq=False)
class Cells:
    """The questions about all rows, and the `answers` to some rules.

    `has_values` says whether the target has its own values, and not two in their place.
    """

    study: Study
    answers: Answers
    has_values: bool


class Counter:
    """Makes the cells for the `study` of a sample, whose inputs `encoder` reads."""

    def __init__(self, sample: Sample, study: Study, encoder: Encoder) -> None:
        self._sample, self._study, options = sample, study, study.options
        self._target_rule: Formula | None = None
        readers, types = dict(encoder.readers), sample.source.types
        self._shared: list[Rule] = []  # the rules that every query needs
        if rule_in(sample.table, study.target) is not None:
            self._target_rule, own = read_rule(sample.table, study.target, options)
            readers = own.readers | readers
            self._shared += rules_of(self._target_rule.conditions)
        named = {role: str(study.asked.get(role)) for role in Options.declared("question")}
        self._roles = {role: name for role, name in named.items() if name in study.not_inputs}
        self._needed = {}  # rows are left out where these are blank
        for role in self._roles.keys() & {"groups", "duration"}:
            reader = fitted_column(sample.table[self._roles[role]], options).reader
            readers[reader.name] = reader
            self._needed[role] = Condition(reader.name, reader.kind, "missing")
        self._shared += self._needed.values()
        self._encoder = Encoder(readers.values())
        self._classes = [self._roles[it] for it in ("treatment", "compare") if it in self._roles]
        self._amounts = [self._roles[it] for it in ("weights", "exposure") if it in self._roles]
        self._edges: list[float] | None = None
        if self._target_rule is None:
            is_number = study.questions[0].numeric and types[study.target].is_numeric()
            if is_number and options.positive is None:
                self._edges = _edges(self._sampled(study.target))
                self._amounts.append(study.target)
            else:
                self._classes.append(study.target)
        self._truths: dict[Rule, Mask] = {}
        self.listed: dict[str, pd.Series] = {}  # see `Translation`

    def are_exact(self, cells: Cells) -> bool:
        """Tell whether tests on cells are as on all rows, which takes one amount at most."""
        return len(self._amounts) - (self._edges is not None and cells.has_values) < 2

    def expected(self, rules: Sequence[Rule]) -> float:
        """Return about how many cells these rules would make."""
        return self._n_cells(self._codes(rules))

    def count(self, wanted: Sequence[Sequence[Rule]]) -> Iterator[Cells]:
        """Yield the cells of each list of rules, from one aggregate query for each."""
        lists = [list(dict.fromkeys([*self._shared, *each])) for each in wanted]
        grouped = list(map(self._to_group_by, lists))
        rules = (it for pair in zip(lists, grouped, strict=True) for it in _for_engine(*pair))
        conditions = (c for it in rules for c in getattr(it, "conditions", [it]))
        asked = Translation(self._sample.source, self._encoder, conditions)
        self.listed = asked.listed
        for each, columns in zip(lists, grouped, strict=True):
            yield self._query(asked, each, columns)

    def _codes(self, rules: Sequence[Rule]) -> Ints:
        """Number the cells into which some rules put the sample's rows."""
        codes = self._kinds
        for first in range(0, len(rules), _BITS):
            for rule in rules[first : first + _BITS]:
                codes = 2 * codes + self._truth(rule)
            codes = pd.factorize(codes)[0]
        return np.asarray(codes, np.int64)

    def _n_cells(self, codes: Ints, power: float = 0.5) -> float:
        """Return about how many cells all rows have, if the sample's rows have these.

        A cell that the sample has once stands for more that it lacks (Charikar and others, 2000).
        With a `power` of 1 it is the worst case, in which each row that it stands for is a cell.
        """
        is_alone = np.bincount(codes)[codes] == 1
        unseen = self._sample.table[DRAWN].to_numpy()[is_alone] ** power - 1
        return float(codes.max() + 1 + unseen.sum())

    def _to_group_by(self, rules: Sequence[Rule]) -> list[str]:
        """Return the columns with so few values that the engine need only group by them.

        Their conditions are then answered here, on the groups. Text comes first, as each of its
        columns would otherwise take a further query to list its cells.
        """
        source, table = self._sample.source, self._sample.table
        own = (it for it in rules if isinstance(it, Condition) and it.kind not in ITEM_KINDS)
        types = {it.column: source.types[it.column] for it in own if it.column in source.types}
        types.pop(
            self._roles.get("groups", ""), None
        )  # whole groups do not show how many there are
        codes_of = {
            name: pd.factorize(table[name], use_na_sentinel=False)[0]
            for name, dtype in types.items()
            if dtype.is_integer()
            or dtype == nw.Boolean
            or (dtype == nw.String and source.engine.tells_text_apart)
        }
        chosen, codes = list[str](), self._codes(rules)
        n_tests = sum(isinstance(it, Condition) and it.column in codes_of for it in rules)
        n_rows = self._sample.sizes.sum()
        most = min(_FEW_GROUPS * n_tests / _TESTS_PER_SHARE, _MOST_GROUPS, n_rows / _ROWS_PER_GROUP)
        for name in sorted(codes_of, key=lambda it: (types[it] != nw.String, codes_of[it].max())):
            finer = pd.factorize(codes * len(table) + codes_of[name])[0]
            n_cells = self._n_cells(finer)
            pays = n_cells <= most and self._n_cells(finer, 1) <= _MOST_CELLS
            if n_cells <= _FEW_GROUPS or pays:
                chosen, codes = [*chosen, name], finer
        return chosen

    def estimate(self, wanted: Sequence[Rule]) -> Cells:
        """Return cells that are only the sample's rows, each counted as often as it stands for."""
        table, rules = self._sample.table, list(dict.fromkeys([*self._shared, *wanted]))
        answers = Answers(self._encoder, rules)
        # Rounded as they add up, so that each stratum keeps its total.
        order, merged = np.argsort(self._sample.strata, kind="stable"), np.empty(len(table))
        merged[order] = np.diff(table[DRAWN].to_numpy()[order].cumsum().round(), prepend=0)
        copies = (
            merged * self._sampled(self._roles["counts"]) if "counts" in self._roles else merged
        )
        more = {name: self._truth(rule) for rule, name in answers.names.items()}
        own = table[[*self._classes, *self._amounts]]
        return self._cells(own.assign(**more, **{MERGED: merged, _COPIES: copies}), answers, True)

    def days_differ(self, reader: ColumnReader) -> bool:
        """Tell whether, on all rows, the days of a column of dates differ beyond chance."""
        asked = Translation(self._sample.source, self._encoder, self._shared)  # type: ignore[arg-type]
        table, name = asked.table, reader.sources[0]
        with table.errors():
            if is_moment(table.types[name]):
                moments = asked.number(self._encoder.reader(name, "date"))
                day = (asked.local_seconds(moments, reader.zone) / 86_400).floor()
            else:  # near enough, as the usual spellings have their day in ten characters
                day = nw.col(table.labels[name]).cast(nw.String).str.slice(0, 10)
        return self._query(asked, self._shared, [], day).study.questions[0].groups is not None

    def _query(
        self, asked: Translation, rules: list[Rule], grouped: list[str], day: nw.Expr | None = None
    ) -> Cells:
        source, tested = self._sample.source, _for_engine(rules, grouped)
        own = {f"cell{at}": nw.col(source.labels[it]) for at, it in enumerate(grouped)}
        with source.errors():
            keys = {f"class{at}": nw.col(source.labels[it]) for at, it in enumerate(self._classes)}
            for first in range(0, len(tested), _BITS):
                truths = list(map(asked.truth, tested[first : first + _BITS]))
                keys[f"answers{first}"] = count_true(truths, lambda at: 2**at)
            more, terms, ends = self._terms(asked)
            keys |= own | more | {STRATUM: nw.col(STRATUM)} | ({} if day is None else {"day": day})
            totals = [nw.len().alias("rows"), *(nw.col(name).sum() for name in terms)]
            totals += [nw.col(name).min().alias(f"min_{name}") for name in ends]
            totals += [nw.col(name).max().alias(f"max_{name}") for name in ends]
            frame = asked.frame.with_columns(**keys, **terms, **ends).select(*keys, *terms, *ends)
            found = source.fetch(frame.group_by(*keys).agg(totals).head(_MOST_CELLS + 1))
        if len(found) > _MOST_CELLS:
            raise Untranslatable("The findings split the rows into too many kinds to count.")
        # In a fixed order, so that sums and ties come out the same each time.
        found = found.sort_by([(it, "ascending") for it in keys if not it.startswith("class")])
        sums = found.drop_columns(
            [*own, *(it for it in keys if it.startswith("class"))]
        ).to_pandas()
        if day is not None:
            sums["day"] = sums["day"].astype("category").cat.codes.replace(-1, np.nan)
        sums = sums.astype(float)
        classes = found.select([it for it in keys if it.startswith("class")])
        table = from_engine(source, classes.rename_columns(self._classes)).reindex(sums.index)
        answers = Answers(self._encoder, rules)
        holds: dict[Rule, Any] = {
            rule: (sums[f"answers{at - at % _BITS}"].astype(np.int64) // 2 ** (at % _BITS)) % 2 > 0
            for at, rule in enumerate(tested)
        }
        if others := [it for it in rules if isinstance(it, Condition) and it not in holds]:
            cells = from_engine(source, found.select(list(own)).rename_columns(grouped))
            holds |= zip(others, self._encoder.evaluate(others, cells), strict=True)
            self.listed.update((name, cells[name]) for name in grouped)
        more_columns = {name: holds[rule] for rule, name in answers.names.items()}
        table = table.assign(**more_columns, **{MERGED: sums["rows"]})
        self._require_unchanged(table, sums[STRATUM].to_numpy(np.int64), answers)
        if day is not None:
            table["(day)"] = to_stamps(sums["day"].to_numpy() * DAY)
        table, has_values = self._with_amounts(table, sums)
        return self._cells(table, answers, has_values, by_day=day is not None)

    def _terms(self, asked: Translation) -> tuple[dict[str, nw.Expr], ...]:
        """Return further columns to group by, those to add up, and those whose ends are needed."""
        keys, terms, ends = {}, {}, {}
        options, weight = self._study.options, None

        def weighted(number: nw.Expr) -> nw.Expr:
            return number if weight is None else weight * number

        if name := self._roles.get("counts"):
            weight = terms["copies"] = ends["count"] = asked.number(reader_of(name, options))
            keys["count_kind"] = weight.is_null().cast(nw.Int32) - _is_true(weight == 0)
        for at, name in enumerate(self._amounts):
            number = ends[f"amount{at}"] = asked.number(reader_of(name, options))
            if name == self._study.target:
                edges = self._edges or []
                kind = stepwise(number, edges, range(1, len(edges) + 2))
            else:  # a row whose weight or exposure is 0 does not count
                kind = _is_true(number != 0) + 1
            keys[f"kind{at}"] = nw.when(number.is_null()).then(0).otherwise(kind)
            centred = number - self._centres[name]
            terms[f"sum{at}"], terms[f"squares{at}"] = (
                weighted(centred),
                weighted(centred * centred),
            )
            if name == self._roles.get("weights"):
                weight = weighted(number)
        return keys, terms, ends

    def _with_amounts(self, table: pd.DataFrame, sums: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
        """Give each cell its amounts' means, and split it in two by the last that varies."""
        copies = sums["rows"].to_numpy()
        if "counts" in self._roles:  # a bad one is passed on, to be refused as in memory
            copies = np.where(sums["min_count"] > 0, sums["copies"], sums["min_count"])
        table, weight = table.assign(**{_COPIES: copies}), copies
        varying, has_values = None, True
        for at, name in enumerate(self._amounts):
            low, high = (sums[f"{end}_amount{at}"].to_numpy() for end in ("min", "max"))
            with np.errstate(all="ignore"):
                shift, squares = (
                    sums[f"{it}{at}"].to_numpy() / weight for it in ("sum", "squares")
                )
                spread = np.sqrt(np.maximum(squares - shift**2, 0))
            mean = np.clip(shift + self._centres[name], low, high)
            is_target = name == self._study.target
            is_bad = ~np.isfinite(mean) | (np.isinf(low) if is_target else low < 0)
            table[name] = mean = np.where(is_bad, np.where(np.isinf(high), high, low), mean)
            if (varies := (low < high) & ~is_bad & (copies > 1)).any():
                varying, has_values = (name, low, np.where(varies, spread, 0)), not is_target
            if name == self._roles.get("weights"):
                weight = weight * mean
        return _split(table, *varying) if varying else table, has_values

    def _cells(
        self, table: pd.DataFrame, answers: Answers, has_values: bool, by_day: bool = False
    ) -> Cells:
        study, warnings = self._study, []
        if self._target_rule is not None:
            table = table.assign(**{study.target: rule_column(self._target_rule, answers, table)})
        for role, condition in self._needed.items():
            if n := int(table[MERGED][is_blank := answers.evaluate([condition], table)[0]].sum()):
                warnings.append(left_out(n, f"no value for the {role} {condition.column!r}"))
                table = table[~is_blank]
        # What takes a model is left out of the question, and so are groups, which no cell keeps.
        given = {it: study.asked.get(it) for it in ("positive", "baseline", "capacity", "nominal")}
        given |= {it: self._roles.get(it) for it in ("treatment", "compare", "weights", "exposure")}
        codes = study.asked.get("missing_codes") or {}
        options = Options(
            **{name: value for name, value in given.items() if value is not None},
            counts=_COPIES,
            groups=None if by_day else NO_COLUMN,
            missing_codes={it: codes[it] for it in codes if it in self._classes} or None,
            encoding=dict.fromkeys(self._amounts, "number") | study.asked.get("encoding", {}),
        )
        asked = ask(table, study.target, options, inputs=answers.names.values())
        warnings += [it for it in asked.row_warnings if it.endswith("left out.")]
        return Cells(
            replace(asked, options=study.options, row_warnings=(*warnings,)), answers, has_values
        )

    def _require_unchanged(self, table: pd.DataFrame, strata: Any, answers: Answers) -> None:
        """Refuse counts that the sample cannot have been drawn from."""
        sample, rows = self._sample, table[MERGED].to_numpy()
        n_strata = len(sample.sizes)
        if not np.array_equal(np.bincount(strata, rows, n_strata), sample.sizes):
            raise changed()
        drawn = np.bincount(sample.strata, minlength=n_strata)
        n_more = sample.n_named  # which may have been fetched twice
        for rule, name in answers.names.items():
            seen = np.bincount(sample.strata, self._truth(rule), n_strata)
            counted = np.bincount(strata, rows * table[name].to_numpy(), n_strata)
            is_wrong = (seen > counted + n_more) | (drawn - seen > sample.sizes - counted + n_more)
            if not sample.is_of_groups:
                expected = counted * drawn / sample.sizes
                is_wrong |= abs(seen - expected) > _SURPRISE * np.sqrt(expected + 1) + n_more
            if is_wrong.any():
                raise changed()

    def _truth(self, rule: Rule) -> Mask:
        """Return where a rule holds in the sample."""
        if rule not in self._truths:
            self.read([rule])
        return self._truths[rule]

    def read(self, rules: Iterable[Rule]) -> None:
        """Answer rules on the sample. Many at once cost less, as each column is read once."""
        new = [rule for rule in rules if rule not in self._truths]
        conditions = list({c: None for it in new for c in getattr(it, "conditions", [it])})
        truths = self._encoder.evaluate(conditions, self._sample.table)
        self._truths |= zip(conditions, truths, strict=True)
        for rule in (it for it in new if isinstance(it, Formula)):
            own = np.array([self._truths[it] for it in rule.conditions], bool)
            self._truths[rule] = truth_of(rule, own.reshape(rule.order, len(self._sample.table)))

    def _sampled(self, name: str) -> Floats:
        codes = reader_of(name, self._study.options).missing_codes
        return values.read(without_codes(self._sample.table[name], codes), "number").values

    @cached_property
    def _centres(self) -> dict[str, float]:
        """What is taken off each amount, so that its squares keep their digits."""
        return {name: float(np.nanmedian(self._sampled(name))) for name in self._amounts}

    @cached_property
    def _kinds(self) -> Any:
        """A number for each row of the sample, shared by those that no rule needs to tell apart."""
        if not self._edges:
            return self._sample.strata
        bins = np.searchsorted(self._edges, self._sampled(self._study.target), "right")
        return self._sample.strata * (len(self._edges) + 1) + bins


def rules_of(conditions: Iterable[Condition]) -> list[Rule]:
    """Return what cells must answer for these conditions to be taken apart, blanks and all."""
    listed = list(conditions)
    return list(dict.fromkeys(map(plain, [*listed, *blank_conditions(listed)])))


def _for_engine(rules: Sequence[Rule], grouped: list[str]) -> list[Rule]:
    """Return the rules that the columns which are grouped by do not answer."""
    return [it for it in rules if isinstance(it, Formula) or it.column not in grouped]


def _is_true(test: nw.Expr) -> nw.Expr:
    return test.fill_null(False).cast(nw.Int32)


def _edges(numbers: Floats) -> list[float]:
    numbers = numbers[np.isfinite(numbers)]
    if len(seen := np.unique(numbers)) <= _FEW_VALUES:
        return list(((seen[1:] + seen[:-1]) / 2).tolist())
    return list(np.unique(np.quantile(numbers, _CUTS)).tolist())


def _split(table: pd.DataFrame, name: str, least: Floats, spread: Floats) -> pd.DataFrame:
    """Split each cell into two whose values of an amount have its mean and its `spread`.

    They are halves, unless the lower value would then lie below the `least` that the cell has.
    """
    at = np.flatnonzero(spread)
    n, mean, spread = table[_COPIES].to_numpy()[at], table[name].to_numpy()[at], spread[at]
    fewest = np.ceil(n * spread**2 / (spread**2 + (mean - least[at]) ** 2) - 1e-9)
    n_low = np.clip(np.maximum(n // 2, fewest), 1, n - 1)
    low = np.maximum(mean - spread * np.sqrt((n - n_low) / n_low), least[at])
    high = mean + (mean - low) * n_low / (n - n_low)
    lower = table.iloc[at].assign(**{name: low, _COPIES: n_low})
    upper = table.iloc[at].assign(**{name: high, _COPIES: n - n_low, MERGED: 0})
    return pd.concat([table.drop(index=table.index[at]), lower, upper], ignore_index=True)
