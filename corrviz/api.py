"""`discover`, `assess` and their result: an analysis and, if they are at hand, its rows."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from corrviz.bits import Ints
from corrviz.discovery.assessment import run_assessment
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.progress import Progress
from corrviz.discovery.rows import Rows
from corrviz.discovery.run import run_search
from corrviz.discovery.same_question import look_inside
from corrviz.encoding import as_table
from corrviz.errors import CorrvizError
from corrviz.export.schema import Source, read_document
from corrviz.files.write import write_whole
from corrviz.lazy import is_lazy
from corrviz.options import Options, takes
from corrviz.options.search import defaults_beside
from corrviz.record import Analysis, Breakdown, Finding, NeedsTable, saving
from corrviz.sampled.census import Census
from corrviz.sampled.run import assess_lazily, search_lazily
from corrviz.views import display


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Discovery(Analysis):
    """The findings of `corrviz.discover` or `corrviz.assess`, as a sequence.

    Its attributes are those of `corrviz.record.Analysis`, such as `findings`, `features`, `proof`,
    `warnings` and `notes`. One that `load_analysis` opened has no rows until `with_table`.

    Examples
    --------
    >>> table = pd.DataFrame({"age": range(100), "ill": [0] * 60 + [1] * 40})
    >>> found = discover(table, "ill")
    >>> len(found), found[0].rate_true, found.notes
    (1, 1.0, ['The list ends after 1 finding: nothing is left to explain.'])
    >>> found.features
    feature_1: age > 59
    """

    _rows: Rows | None = None
    _census: Census | None = None  # in their place, if only a sample of them was fetched

    @property
    def table(self) -> pd.DataFrame | None:
        """The table as it was given; None if it was sampled, or the analysis opened without it."""
        return None if self._rows is None else self._rows.table

    @property
    def rows(self) -> Ints:
        """The positions in `table` of the rows that were searched."""
        if self.is_sampled:
            raise NeedsTable("The rows of a table that was sampled have no positions.")
        if self._rows is None:
            raise NeedsTable("A saved analysis has no rows. It needs the table that was searched.")
        return self._rows.study.rows

    def differences(self, table: Any) -> str | None:
        """Say how a table differs from the one that was searched; None if it is that one."""
        fingerprint = self.fingerprint if self._rows is None else self._rows.fingerprint
        return fingerprint.differences(as_table(table)) if fingerprint else "That one is unknown."

    def with_table(self, table: Any) -> "Discovery":
        """Give an opened analysis its rows back, for the pictures that were not saved.

        Parameters
        ----------
        table
            The table that was searched. It may have further columns; any other is refused.

        Returns
        -------
        Discovery
            The same analysis with its `table`.
        """
        if self.is_sampled:
            raise CorrvizError(
                "This analysis is of a sample, which cannot be drawn again. For further pictures, "
                "pass it to corrviz.assess with the table."
            )
        table = as_table(table)
        if difference := self.differences(table):
            raise CorrvizError(f"This is not the table that was searched. {difference}")
        return self if self._rows is not None else replace(self, _rows=Rows(self, table))

    def _breakdown(self, finding: Finding, table: Any) -> Breakdown:
        found = self if table is None else self.with_table(table)
        if finding.breakdown is None and (source := found._rows or found._census):
            return source.breakdown(finding)
        return super()._breakdown(finding, None)

    def record(self) -> Analysis:
        """Return what `save` keeps: the analysis, with its leading findings' pictures."""
        findings, choices = list(self.findings), self.choices
        fingerprint = self.fingerprint if self._rows is None else self._rows.fingerprint
        if self._rows or self._census:
            for number, finding in self.leading().items():
                findings[number - 1] = replace(finding, breakdown=self._breakdown(finding, None))
        if isinstance(choices.own, Discovery):
            choices = replace(choices, own=choices.own.record())
        whole = replace(self, findings=tuple(findings), choices=choices, fingerprint=fingerprint)
        return Analysis(**_fields(whole))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the analysis as JSON, which `load_analysis` opens. It holds no row of the table.

        Parameters
        ----------
        path
            The file to write. An existing one is replaced only once the new one is whole.
        """
        write_whole(path, self.to_json())

    def to_json(self) -> str:
        """Return the text that `save` writes."""
        return saving.to_json(self.record())

    def plot(self) -> Any:
        """Draw all the findings: the rates on both sides, the overall rate, and the groups' sizes.

        Returns
        -------
        plotly.graph_objects.Figure
            A notebook shows it; elsewhere, call its ``show`` or ``write_html``.
        """
        from corrviz.plots.sides import effects  # here, since Plotly is slow to import

        return effects(self)

    def report(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Make an HTML report, which opens offline.

        Parameters
        ----------
        path
            Where to write it.

        Returns
        -------
        str or None
            The report's text, if there is no `path`.
        """
        from corrviz.report import render_report

        page = render_report(self)
        if path is None:
            return page
        write_whole(path, page)
        return None

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


@takes(Options.declared())
def discover(
    table: Any,
    target: Any,
    *,
    within: Any = None,
    progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Discovery:
    """Find the OR, AND and XOR combinations of columns that correlate most with a target.

    Parameters
    ----------
    table
        The data: a pandas, polars or Arrow table. Or a lazy one, which is read where it is: a
        DuckDB relation, a polars LazyFrame, or a Dask, Spark or Ibis table.
    target
        The name of the column to explain. Or a rule, such as ``corrviz.col("delay") > 15``.
    **options
    within
        Search only the rows where this holds: a rule written with `corrviz.col`, a finding, or one
        saved feature. A finding's question is asked again, as in `assess`. The features of the
        result include the rule.
    progress
        Called about ten times a second with an update, whose ``stop()`` ends the search.

    Returns
    -------
    Discovery
        The findings with their evidence, and their formulas as `features` to export.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1, 0, 1] * 20})
    >>> table["y"] = table.a ^ table.b
    >>> discover(table, "y").to_frame()[["formula", "score"]]
       formula  score
    0  a XOR b    1.0
    """
    checked = Options(**options)
    if "top" not in options:
        checked = replace(checked, **defaults_beside(vars(checked)))
    monitor, segment = Monitor.of(checked.time_limit, progress), None
    if is_lazy(table):
        return _discovery(*search_lazily(table, target, checked, options, within, monitor))
    table = as_table(table)
    if within is not None:
        segment, checked = look_inside(table, target, within, options)
    analysis, problem = run_search(table, target, checked, monitor, segment)
    return _discovery(analysis, Rows(analysis, table, problem))


@takes(
    Options.declared("question", "encoding")
    | {name: Options.declared()[name] for name in ("score", "sample_size")}
)
def assess(
    table: Any,
    target: Any,
    formulas: Any,
    *,
    progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Discovery:
    """Measure and test your own rules, or saved findings, on a table that has the outcome.

    Parameters
    ----------
    table
        The data: a pandas, polars or Arrow table. Or a lazy one, which is read where it is: a
        DuckDB relation, a polars LazyFrame, or a Dask, Spark or Ibis table.
    target
        The name of the column to explain. Or a rule, such as ``corrviz.col("delay") > 15``.
    formulas
        Rules written with `corrviz.col`, by name or in a list; or one rule. Or findings: a
        `Discovery`, some of its findings, or its features. Those are read as in their search, and
        are asked the same question: its class, design and missing codes. An option that is given
        here, even as None, replaces the search's; missing codes are added to them. A
        finding's bare ``formula`` remembers nothing.
    **options
    progress
        As in `discover`, during the queries of a lazy table.

    Returns
    -------
    Discovery
        A finding for each formula, in the order given, and for each class if several are asked
        about. The p-values are corrected only for how many there are.

    Examples
    --------
    >>> import corrviz
    >>> table = corrviz.load_sample("telco_churn")
    >>> rule = (corrviz.col("tenure") <= 12) & corrviz.col("contract").isin(["Month-to-month"])
    >>> mine = assess(table, "churn", {"mine": rule})["mine"]
    >>> mine.n_true, round(mine.rate_true, 2), round(mine.rate_false, 2)
    (1994, 0.51, 0.17)
    """
    monitor = Monitor.of(None, progress)
    if is_lazy(table):
        return _discovery(*assess_lazily(table, target, formulas, options, monitor))
    table = as_table(table)
    analysis, study = run_assessment(table, target, formulas, options)
    return _discovery(analysis, Rows(analysis, table, study))


def load_analysis(source: Source) -> Discovery:
    """Open an analysis that `Discovery.save` wrote.

    Parameters
    ----------
    source
        A path, the file's bytes, or an open file. It is only ever read as data.

    Returns
    -------
    Discovery
        The same findings, figures and report, without the table.

    Examples
    --------
    >>> found = discover(pd.DataFrame({"age": range(100), "ill": [0] * 60 + [1] * 40}), "ill")
    >>> load_analysis(found.to_json().encode()).features
    feature_1: age > 59
    """
    return _opened(saving.from_document(read_document(source)))


def _discovery(analysis: Analysis, source: Rows | Census) -> Discovery:
    if isinstance(source, Rows):
        return Discovery(**_fields(analysis), _rows=source)
    return Discovery(**_fields(analysis), _census=source)


def _opened(analysis: Analysis) -> Discovery:
    choices = analysis.choices
    if choices.own is not None:
        choices = replace(choices, own=_opened(choices.own))
    return Discovery(**_fields(replace(analysis, choices=choices)))


def _fields(analysis: Analysis) -> dict[str, Any]:
    return {field.name: getattr(analysis, field.name) for field in fields(Analysis)}
