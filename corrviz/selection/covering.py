"""Cover the most risk with a few ANDs that together hold no more than a given weight.

Each row that is flagged earns its risk and costs a price, so one rule can be improved while the
others stay as they are. The price starts high and falls, so that room goes first to the rows that
are worth most, and the rules widen until there is none left.
"""

from collections.abc import Callable

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.selection.pool import Pool

Rule = tuple[int, ...]  # positions in the pool's conditions

# As shares of the mean risk of the rows that there is room for, were any rows to be had.
_PRICES = (1.0, 0.85, 0.72, 0.6, 0.48, 0.36, 0.25, 0.15, 0.05)
_LEAST_PRICE = 0.25  # of the overall rate: room is not filled with rows that are hardly ever cases
_BEAM = 3
_REGROWN = 2  # of the weakest rules, at each price
# What a condition must earn: a share of all the risk that there is room for, and cases.
_FEE, _LEAST_FEE = 0.002, 0.3
_ROUNDING = 1e-9


class Covering:
    """A list of `rules`, which is within its limit whenever it is stopped.

    `weight` adds up to the number of rows, and `stop` is asked before each rule is worked on.
    """

    def __init__(
        self,
        pool: Pool,
        risk: Floats,
        weight: Floats,
        most_rules: int,
        most_conditions: int,
        stop: Callable[[], bool],
    ) -> None:
        self._pool, self._risk, self._weight, self._stop = pool, risk, weight, stop
        self._most_rules, self._most_conditions = most_rules, most_conditions
        self.rules: list[Rule] = []
        self.n_scored = 0

    def fill(self, share: float) -> None:
        """Choose rules that hold at most this share of the weight."""
        risk, weight = self._risk, self._weight
        self._limit = share * weight.sum() * (1 + 1e-12)
        last = float(np.quantile(risk, 1 - share, weights=weight, method="inverted_cdf"))
        at_best = weight @ np.maximum(risk - last, 0) + last * self._limit
        self._fee = max(_FEE * at_best, _LEAST_FEE)
        least = _LEAST_PRICE * np.average(risk, weights=weight)
        for price in dict.fromkeys(max(at_best / self._limit * each, least) for each in _PRICES):
            net = weight * (risk - price)
            self._amounts = np.column_stack([np.maximum(net, 0), np.maximum(-net, 0), weight])
            self._improve()

    def shrink(self, factor: float) -> None:
        """Lower the limit to this share of what is flagged now, whether stopped or not."""
        self._limit = factor * self._weight[~self._free(self.rules)].sum()
        trimmed = [self._with(at, self._polished) for at in range(len(self.rules))]
        self.rules = max(trimmed, key=self._worth)

    def rows(self, rule: Rule) -> Mask:
        """Return the rows that meet all of a rule's conditions."""
        rows = np.ones(len(self._weight), bool)
        for condition in rule:
            rows &= self._pool.holds(condition)
        return rows

    def _improve(self) -> None:
        """At one price: polish each rule, add rules while any pays, and regrow the weakest."""
        for at in reversed(range(len(self.rules))):
            if not self._stop():
                self.rules = self._with(at, self._polished)
        while len(self.rules) < self._most_rules and not (self.rules and self._stop()):
            if (longer := self._with(len(self.rules), self._grown)) == self.rules:
                break
            self.rules = longer
        weakest = sorted(
            self.rules, key=lambda it: -self._worth([r for r in self.rules if r != it])
        )
        for rule in weakest[:_REGROWN]:
            if not self._stop():
                regrown = self._with(self.rules.index(rule), self._grown)
                self.rules = max(self.rules, regrown, key=self._worth)

    def _with(self, at: int, choose: Callable[[Rule, Mask, float], Rule]) -> list[Rule]:
        """Return the rules with one chosen anew beside the others, or dropped if none pays."""
        before, own, after = self.rules[:at], self.rules[at : at + 1], self.rules[at + 1 :]
        free = self._free(before + after)
        room = self._limit - self._weight[~free].sum()
        rule = choose(own[0] if own else (), free, room)
        return before + [rule] * bool(self._value(rule, free, room) > 0) + after

    def _free(self, rules: list[Rule]) -> Mask:
        free = np.ones(len(self._weight), bool)
        for rule in rules:
            free &= ~self.rows(rule)
        return free

    def _worth(self, rules: list[Rule]) -> float:
        gain, loss, _ = ~self._free(rules) @ self._amounts
        return float(np.round(gain - loss - sum(map(self._cost, rules)), 9))

    def _cost(self, rule: Rule) -> float:
        return self._fee * float(self._pool.lengths[list(rule)].sum())

    def _value(self, rule: Rule, free: Mask, room: float) -> float:
        gain, loss, size = self._amounts[free & self.rows(rule)].sum(axis=0)
        return float(gain - loss - self._cost(rule)) if rule and size <= room else -np.inf

    def _extended(self, rule: Rule, free: Mask, room: float) -> tuple[Floats, Floats]:
        """Return a rule's value with each condition added, and its promise if more may follow."""
        gain, loss, size = self._pool.sums(free & self.rows(rule), self._amounts)
        self.n_scored += len(gain)
        values = gain - loss - self._cost(rule) - self._fee * self._pool.lengths
        promise = gain * gain / np.maximum(gain + loss, _ROUNDING)
        # Rounded, so that equally good conditions tie whatever the order of the additions.
        return np.where(size <= room, values, -np.inf).round(7), promise.round(7)

    def _grown(self, _: Rule, free: Mask, room: float) -> Rule:
        """Return the best rule that a beam search meets, polished."""
        beam: list[Rule] = [()]
        best: tuple[float, Rule] = -np.inf, ()
        for _depth in range(self._most_conditions):
            reached: dict[frozenset[str], tuple[float, Rule]] = {}
            for rule in beam:
                values, promise = self._extended(rule, free, room)
                if values.max() > best[0]:
                    best = values.max(), (*rule, int(values.argmax()))
                # One rule for each set of columns, or the beam would hold one rule's near copies.
                starts = self._pool.starts
                tops = np.maximum.reduceat(promise, starts[:-1])
                for run in np.argsort(-tops, kind="stable")[:_BEAM]:
                    low, high = starts[run : run + 2]
                    longer = (*rule, int(low + promise[low:high].argmax()))
                    key = frozenset(self._pool.conditions[at].column for at in longer)
                    reached[key] = max(reached.get(key, (-1.0, ())), (tops[run], longer))
            beam = [rule for _, rule in sorted(reached.values(), reverse=True)[:_BEAM]]
        return self._polished(best[1], free, room)

    def _polished(self, rule: Rule, free: Mask, room: float) -> Rule:
        """Drop, swap or add one condition at a time, while that pays."""
        value, at, n_idle = self._value(rule, free, room), 0, 0
        while n_idle < (n_places := min(len(rule) + 1, self._most_conditions)):
            at %= n_places
            rest = rule[:at] + rule[at + 1 :]
            values, _ = self._extended(rest, free, room)
            swapped = (*rest[:at], int(values.argmax()), *rest[at:])
            n_idle, at = n_idle + 1, at + 1
            for other in (rest, swapped):
                if (its := self._value(other, free, room)) > value + _ROUNDING:
                    rule, value, n_idle = other, its, 0
        return rule
