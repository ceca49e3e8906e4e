"""Messages as the dashboard words them. Nothing here touches Streamlit."""

from corrviz.errors import Mention, respell
from corrviz.options import DECLARED


def with_labels(text: object) -> str:
    """Return a message, or an error's, with each option called by the label of its control."""
    return respell(text, _as_label)


def _as_label(mention: Mention) -> str:
    option = DECLARED.get(mention.option)
    label = option.label if option and option.label else mention.option.replace("_", " ")
    if mention.value is ...:
        return f"“{label}”"
    listed = option.domain.labels.items() if option else ()
    shown = next((text for value, text in listed if value == mention.value), None)
    if shown is None:
        shown = ", ".join(option.domain.arguments(mention.value)) if option else str(mention.value)
    return f"“{label}: {shown}”"
