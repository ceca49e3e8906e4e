"""The best-first search of Drake & Ventura (ICML 2005), Figures 1-3.

| The paper | Here |
| --- | --- |
| label beta, of 0, 1 and * | the `digit` and `choice` of each node on the path from the root |
| examples X_beta | `Rows`: rows that agree on every unset digit are one row, their weights added |
| size of X_beta | ``left``, the sum of the absolute weights of those rows |
| count_beta | `settled`, which is minus the count in an AND tree, where decided rows are false |
| f_max(beta) | `bound` |

Adding the weights of rows that agree is the paper's removal of contradictory pairs, and extends
it to real weights. A queued node holds no rows: they follow from its label, and are rebuilt when
it reaches the front. That changes no bound and no node count, and a node takes 48 bytes.
"""

from corrviz.search.paper.engine import search_paper, warm_up

__all__ = ["search_paper", "warm_up"]
