"""Messages as the dashboard words them. Nothing here touches Streamlit."""

from collections.abc import Mapping

from corrviz.errors import Mention, respell
from corrviz.options import DECLARED, Option
from corrviz.options.domains import Columns, as_names, as_values, join_list


def with_labels(text: object) -> str:
    """Return a message, or an error's, with each option called by the label of its control."""
    return respell(text, _as_label)


def _as_label(mention: Mention) -> str:
    option = DECLARED.get(mention.option.removeprefix("outcomes_"))
    label = option.label if option and option.label else mention.option.replace("_", " ")
    if mention.value is ...:
        return f"“{label}”"
    if isinstance(mention.value, Mapping):  # a value for each of some columns
        named = mention.value.items()
        return " and ".join(f"“{label}: {_shown(option, v)}” for {column}" for column, v in named)
    if option and isinstance(option.domain, Columns):
        return f"“{label}” for {', '.join(as_names(mention.value))}"
    return f"“{label}: {_shown(option, mention.value)}”"


def _shown(option: Option | None, value: object) -> str:
    """Return a value as its control lists it, or else as it is typed there."""
    listed = option.domain.labels.items() if option else ()
    return next((text for each, text in listed if each == value), join_list(as_values(value)))
