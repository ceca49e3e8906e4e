"""An analysis as JSON, and back. The annotations of the record's fields are the file's schema."""

import json
import math
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import msgspec
import numpy as np

from corrviz.encoding import Encoder
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.export import features
from corrviz.export.plain import (
    encoder_from_dict,
    encoder_to_dict,
    formula_from_dict,
    formula_to_dict,
)
from corrviz.export.schema import MAX_DOCUMENT_BYTES, check_envelope, damaged, document_text
from corrviz.formula import Condition, Formula, as_formula
from corrviz.record.analysis import Analysis
from corrviz.record.finding import Finding

FORMAT = "corrviz-analysis"
VERSION = 1


def to_json(analysis: Analysis) -> str:
    """Return the text of a saved analysis."""
    body = _plain(analysis)
    document = {"format": FORMAT, "version": VERSION, "checksum": _checksum(body), "analysis": body}
    text = document_text(document, allow_nan=False, separators=(",", ":"))
    if len(text.encode()) > MAX_DOCUMENT_BYTES:
        fault = f"The analysis would be over {MAX_DOCUMENT_BYTES // 2**20} MB, the limit for a "
        raise CorrvizError(Message(fault, "saved file. Search with a lower ", Mention("top"), "."))
    return text


def is_analysis(document: object) -> bool:
    """Tell whether a file's JSON is meant as a saved analysis."""
    return isinstance(document, dict) and document.get("format") == FORMAT


def features_in(document: object) -> features.FeatureSet:
    """Return the features in a file's JSON, whether it has only those or a whole analysis."""
    if is_analysis(document):
        return from_document(document).features
    return features.FeatureSet.from_dict(document)


def from_document(document: Any) -> Analysis:
    """Return the analysis in a file's JSON, or say why that cannot be done."""
    if isinstance(document, dict) and document.get("format") == features.FORMAT:
        raise CorrvizError(
            f"This is a {features.FORMAT!r} file, which has only formulas. A whole analysis comes "
            "from `corrviz search --save-analysis`, from `Discovery.save` or from the dashboard."
        )
    check_envelope(document, FORMAT, VERSION)
    body = document.get("analysis")
    # Figures depend on one another in ways that no schema checks, so any change is refused.
    if document.get("checksum") != _checksum(body):
        raise CorrvizError(
            "This analysis was damaged or edited after it was saved. Open another copy, or search "
            "and save again."
        )
    try:
        # Not strict, so that "nan" and "inf" are read as numbers.
        return _linked(msgspec.convert(body, Analysis, strict=False, dec_hook=_special))
    except (msgspec.ValidationError, LookupError) as error:
        raise damaged(error) from None


def _checksum(body: object) -> int:
    return zlib.crc32(json.dumps(body, sort_keys=True).encode())


def _plain(value: Any) -> Any:
    """Return any part of a record as JSON values, without the fields that are at their default."""
    match value:
        case float():
            return float(value) if math.isfinite(value) else str(value)
        case Message():
            return {"parts": _plain(list(_flattened(value)))}
        case str() | int() | None:
            return value
        case tuple() | list():
            return [_plain(each) for each in value]
        case Mapping():
            return {str(key): _plain(each) for key, each in value.items()}
        case Formula():
            return formula_to_dict(value)
        case Condition():
            return formula_to_dict(as_formula(value))["conditions"][0]
        case Encoder():
            return encoder_to_dict(value)
        case Analysis():
            value = _discreet(value)
        case np.number() | np.bool_():
            return _plain(value.item())
    if not is_dataclass(value):
        return str(value)  # a class that is a date, say
    own = (field for field in fields(value) if not field.metadata.get("shared"))
    return {f.name: _plain(it) for f in own if (it := getattr(value, f.name)) is not f.default}


def _flattened(text: str) -> Iterator[object]:
    """Yield a message's texts, and each option that it names as a list of that and any value."""
    for part in text.parts if isinstance(text, Message) else [text]:
        if isinstance(part, Mention):
            yield part[:1] if part.value is ... else part
        else:
            yield from _flattened(part) if isinstance(part, Message) else [part]


def _special(type: type, data: Any) -> Any:
    """Undo `_plain` for the types that msgspec does not know."""
    if type is Encoder:
        return encoder_from_dict(data)
    if type is Message:
        parts = [data] if isinstance(data, str) else data["parts"]
        return Message(*(it if isinstance(it, str) else Mention(*map(_typed, it)) for it in parts))
    if "conditions" in data:
        return formula_from_dict(data)
    return formula_from_dict({"type": "or", "conditions": [data]}).parts[0]


def _typed(value: Any) -> Any:
    """Return an option's list as the tuple that it was."""
    return tuple(value) if isinstance(value, list) else value


def _discreet(analysis: Analysis) -> Analysis:
    """Return an analysis without the table's values that neither a view nor a formula needs.

    The trace names many conditions, and the paper's steps have a digit for every one. There the
    categories and tags that no formula needs are masked.
    """
    formulas = [it.formula for it in analysis] + [it.formula for it in analysis.choices.rules]
    formulas += [] if analysis.within is None else [analysis.within]
    needed = list(dict.fromkeys(it for formula in formulas for it in formula.conditions))
    used = {~it if it.negated else it for it in needed}
    numbers: dict[Condition, int] = {}

    def masked(condition: Condition) -> Condition:
        plain = ~condition if condition.negated else condition
        is_cut = plain.kind in ("number", "date") and plain.test != "in"
        if plain in used or is_cut or not plain.values or plain.kind == "boolean":
            return condition
        name = f"(value {numbers.setdefault(plain, len(numbers) + 1)})"
        return Condition(plain.column, "category", "in", (name,), condition.negated)

    def rebuilt(formula: Formula, parts: list[Any]) -> Formula:
        return Formula(formula.type, parts, formula.counts)

    conditions = tuple(masked(it) for it in analysis.conditions if analysis.steps or it in used)
    rules = tuple(
        masked(it) if isinstance(it, Condition) else it.fold(masked, rebuilt)
        for it in analysis.trace.rules
    )
    encoder, trace = analysis.encoder.for_conditions(needed), replace(analysis.trace, rules=rules)
    return replace(analysis, conditions=conditions, encoder=encoder, trace=trace)


def _linked(analysis: Analysis) -> Analysis:
    """Give each finding its subject and the encoder back."""
    subjects = {subject.key: subject for subject in analysis.subjects}

    def linked(finding: Finding) -> Finding:
        return replace(
            finding,
            subject=subjects[finding.positive, finding.arm],
            encoder=analysis.encoder,
            decided=finding.decided and linked(finding.decided),
        )

    choices = analysis.choices
    if choices.own is not None:
        choices = replace(choices, own=_linked(choices.own))
    return replace(analysis, findings=tuple(map(linked, analysis.findings)), choices=choices)
