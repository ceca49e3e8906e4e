"""How an option is declared, and the signature and docstring that follow from declarations."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeVar, cast

from corrviz.errors import CorrvizError, Mention, Message
from corrviz.options.domains import Domain, Refused, Switch

Function = TypeVar("Function", bound=Callable[..., Any])
Topic = Literal["question", "encoding", "formulas", "search", "running"]


@dataclass(frozen=True)
class Option:
    """All that the library, the command line and the dashboard know of one option.

    Attributes
    ----------
    default, domain
        Its value when it is not given, and the values that it may take.
    label
        The name of its control in the dashboard. Without one it has no control.
    help, advice
        A line for ``--help``, and what a docstring and a tooltip add to that.
    topic
        What it is about, which decides who takes it. ``"question"`` defines what is asked of the
        table, and is set on the Data page; ``"encoding"`` on the Encoding page; the others on the
        Search page. Learners take every topic but ``"search"``.
    usual
        The value that a default of None usually stands for.
    prominent
        Whether its control is always in view, and not folded away.
    asks
        In plain words, the question that this option asks of the table; or, if it describes the
        rows, the one that the Data page puts to the user.
    name, annotation
        Those of its field.
    """

    default: Any
    domain: Domain
    label: str
    help: str
    advice: str = ""
    topic: Topic = "search"
    usual: Any = None
    prominent: bool = False
    asks: str = ""
    name: str = ""
    annotation: Any = Any

    @property
    def flag(self) -> str:
        """The option on the command line, such as ``--max-order``."""
        return f"--{self.name.replace('_', '-')}"

    def check(self, value: Any) -> Any:
        """Return `value` in its standard form, or raise a `CorrvizError` that names the option."""
        if value is None and self.default is None:
            return None
        try:
            return self.domain.check(value)
        except Refused as reason:
            raise CorrvizError(Message(Mention(self.name), f" {reason}")) from None

    def words(self, value: Any) -> list[str]:
        """Return the words of a command that set the option to `value`, a plain literal."""
        if isinstance(self.domain, Switch):
            return [self.flag if value else self.domain.off or f"--no-{self.flag[2:]}"]
        return [word for text in self.domain.arguments(value) for word in (self.flag, text)]

    def explain(self, name_value: Callable[[Any], str]) -> str:
        """Return the help in full, with each listed value called as `name_value` calls it."""
        meanings = (f"{name_value(value)}: {text}." for value, text in self.domain.meanings.items())
        return " ".join(filter(None, [self.help, *meanings, self.advice]))


def option(default: Any, *arguments: Any, **keywords: Any) -> Any:
    """Declare a field of a `Declared` class. The arguments are those of `Option`."""
    return field(default=default, metadata={"option": Option(default, *arguments, **keywords)})


@dataclass(frozen=True, kw_only=True)
class Declared:
    """A frozen set of options, each checked when the set is made."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.check(getattr(self, name)))

    @classmethod
    @functools.cache
    def declared(cls, *topics: Topic) -> dict[str, Option]:
        """Return the declarations by name: those on `topics`, or else all of them."""
        found = (replace(f.metadata["option"], name=f.name, annotation=f.type) for f in fields(cls))
        return {each.name: each for each in found if each.topic in topics or not topics}


def takes(options: Mapping[str, Option]) -> Callable[[Function], Function]:
    """Show `options` in a function's signature and docstring, in place of its ``**options``.

    The docstring's Parameters section marks their place with a line ``**options``. Any other
    keyword is refused, as it would be by a signature that was written out.
    """

    def decorate(function: Function) -> Function:
        written = inspect.signature(function)
        own = [p for p in written.parameters.values() if p.kind is not p.VAR_KEYWORD]
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [
            inspect.Parameter(name, keyword, default=each.default, annotation=each.annotation)
            for name, each in options.items()
        ]
        at = sum(parameter.kind is not keyword for parameter in own)
        signature = written.replace(parameters=[*own[:at], *added, *own[at:]])

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            signature.bind(*arguments, **keywords)
            return function(*arguments, **keywords)

        entries = "\n".join(map(_entry, options.values()))
        checked.__doc__ = (inspect.getdoc(function) or "").replace("\n**options", f"\n{entries}")
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(Function, checked)

    return decorate


def _entry(option: Option) -> str:
    """Return the option's entry in a NumPy-style Parameters section."""
    text = option.explain(lambda value: f"``{value!r}``")
    usual = "" if option.usual is None else f", which is usually {option.usual!r}"
    lines = textwrap.wrap(text, 84)
    return "\n    ".join([f"{option.name} : default {option.default!r}{usual}", *lines])
