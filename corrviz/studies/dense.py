"""Every condition as a row of bits, for the studies that cannot read lists of rows."""

import numpy as np

from corrviz.bits import Words
from corrviz.encoding import Encoded
from corrviz.errors import CorrvizError, Mention, Message

MOST_CELLS = 2 * 10**8  # conditions x rows, where some conditions are held as lists


def dense_bits(encoded: Encoded) -> Words:
    """Return a row of bits for each condition, with tags, words and rare columns included."""
    if encoded.rare is None:
        return encoded.bits
    if len(encoded.conditions) * encoded.n_rows > MOST_CELLS:
        raise CorrvizError(
            Message(
                f"{len(encoded.conditions):,} conditions on {encoded.n_rows:,} rows are too many "
                "for this study, though a search can take them. Leave columns out with ",
                Mention("exclude"),
                ".",
            )
        )
    return encoded.packed(np.arange(len(encoded.conditions)))
