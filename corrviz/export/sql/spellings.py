"""The ways in which a cell may spell some categories, tags or words, as literals and patterns.

Databases disagree on the lower case of all but A to Z, and few equate an accented letter with the
letter and its accent. So a pattern lists, letter by letter, what corrviz takes for the same.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

from corrviz.cells.items import as_word

_PUNCTUATION = r"[!-/:-@\[-^`{-~]"


class Spellings:
    """Some texts, of which those in `caseless` match whatever has the same `lower` case.

    Whatever starts with one of the `prefixes`, in any case, matches too.
    """

    def __init__(
        self,
        texts: Iterable[str],
        caseless: Collection[str] = (),
        lower: Callable[[str], str] = str.lower,
        prefixes: Iterable[str] = (),
    ) -> None:
        self.prefixes = list(prefixes)
        self.texts, self.lower = list(texts), lower
        self.exact = _both_forms(it for it in self.texts if it not in caseless)
        self.caseless = _both_forms(
            form
            for text in self.texts
            if text in caseless
            for form in ([text.lower()] if text.isascii() else [text, text.lower(), text.upper()])
            if lower(form) == lower(text)
        )

    @classmethod
    def of_words(cls, words: list[str]) -> "Spellings":
        return cls(words, words, as_word)

    @property
    def starts(self) -> "Spellings":
        """The prefixes, as texts of their own."""
        return Spellings(self.prefixes, self.prefixes)

    def patterns(self, texts: Iterable[str], *, glob: bool = False) -> list[str]:
        """Return a regular expression, or a pattern for GLOB, for each of these spellings."""
        special = "[*?[]" if glob else _PUNCTUATION
        escape = r"[\g<0>]" if glob else r"\\\g<0>"
        found = (
            "".join(
                f"[{letters}]" if len(letters) > 1 else re.sub(special, escape, letters)
                for letters in self._letters(text)
            )
            for text in texts
        )
        return list(dict.fromkeys(found))

    def pattern(self) -> str:
        """Return a regular expression for any of the texts."""
        return f"({'|'.join(self.patterns([*self.exact, *self.caseless]))})"

    def printed_pattern(self) -> str:
        """Return the same for items of a printed list, in which a character may be escaped."""

        def either(letters: str) -> str:
            # Beside a double quote, Python escapes a single one.
            forms = [(it, json.dumps(it)[1:-1], repr(f'{it}"')[1:-2]) for it in letters]
            ways = list(map(literally, dict.fromkeys(chain(*forms))))
            if len(ways) > len(letters):
                return f"({'|'.join(ways)})"
            return f"[{letters}]" if len(letters) > 1 else ways[0]

        spelt = ("".join(map(either, self._letters(it))) for it in [*self.exact, *self.caseless])
        return f"({'|'.join(dict.fromkeys(spelt))})"

    def _letters(self, text: str) -> Iterator[str]:
        """Yield, for each character of a spelling, all that may stand in its place."""
        in_any_case = text in self.caseless
        for letter in text:
            if letter == " ":
                yield " \u00a0"
            elif in_any_case:
                lower = self.lower(letter)
                cases = {letter, letter.lower(), letter.upper(), letter.title(), "ẞ", "İ"}
                alike = (it for it in cases if len(it) == 1 and self.lower(it) == lower)
                yield "".join(sorted(alike)) if letter.isalpha() else letter
            else:
                yield letter


def literally(text: str) -> str:
    """Escape ASCII punctuation and nothing else, which every engine reads alike."""
    return re.sub(_PUNCTUATION, r"\\\g<0>", text)


def _both_forms(texts: Iterable[str]) -> dict[str, None]:
    """Return each text with its accents composed and decomposed, as an ordered set."""
    return dict.fromkeys(it for text in texts for it in (text, unicodedata.normalize("NFD", text)))
