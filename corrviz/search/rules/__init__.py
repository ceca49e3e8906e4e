"""The searches for checklists (``"m_of_n"``) and ORs of ANDs (``"or_of_ands"``).

Each type is searched twice. A local search keeps the best formulas of every order and improves them
by adding, dropping and swapping conditions. Then whole orders are enumerated, shortest first, while
the budget lasts: those orders are proven.

A *literal* is ``2 * condition + negated``, and a *term* is one AND of literals. Every formula has a
*key* for each of two *objectives*: the size of its value, and a multiple of its squared
correlation (phi). Importing this package compiles nothing.
"""

from corrviz.search.rules.planner import RULE_METHODS, search_rules

__all__ = ["RULE_METHODS", "search_rules"]
