"""The searches for checklists (``"m_of_n"``) and ORs of ANDs (``"or_of_ands"``).

A local search keeps the best formulas of every order, and improves them by adding, dropping and
swapping conditions. Then whole orders are enumerated, shortest first, while the budget lasts: those
orders are proven. A *term* is one AND of literals.
"""
