"""Random tables and formulas, and a cell-by-cell evaluation that shares no code with corrviz."""

import datetime as dt
import random
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

import pandas as pd

from corrviz.encoding import encode
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula

AWKWARD = [
    *("a-b", "len (cm)", "1st", "x AND y", 'it\'s "so"', "<b>", "$x$", "=1+1"),
    *(
        "select",
        "t",
        "a.b",
        "größe",
        "列",
        "back\\slash\\",
        "two\nlines",
        "{table}",
        "%s ?",
        ":name",
    ),
    *('"; DROP TABLE t; --', "*/ 1 /*", "`tick`", '"""', "'); import os #", "[red]", "Hi $name"),
]
# SQLite 3.40 reads the literal 0.002877 as a neighbouring float.
NUMBERS = [0.0, 1.0, -3.0, 40.0, 0.1, 0.3, 0.1 + 0.2, 0.002877, 29.85, -1e-7, 1e22, 2.0**53, 7e-300]
DATES = [
    dt.datetime(1970, 1, 2),
    dt.datetime(2024, 2, 29, 23, 59, 59),
    dt.datetime(2024, 3, 1),
    dt.datetime(2024, 3, 1, 0, 0, 0, 1000),
    dt.datetime(2024, 3, 1, 14, 30),
    dt.datetime(2024, 10, 2),
]
CATEGORIES = ["NA", "None", "007", "7", "basic", "Basic", "NULL", "São Tomé", "Sao Tome", *AWKWARD]
CITIES = ["İzmir", "Izmir", "Straße", "ΟΔΟΣ", "Ñandú [1]*", "New York"]
SIZES = ["small", "Médium", "x large", "XXL"]
TAGS = ["E1", "E11", "e1", "a.b", "a+b", "(x)", "crème brûlée", "50%", "a\\", '"q"', "it's", "7"]
GENRES = ["Drama", "Docudrama", "Sci-Fi", "Film Noir", "Comédie", "Children's"]
WORDS = ["call", "recall", "caf", "café", "cafe", "été", "50", "привет", "列", "izmir", "straße"]
CODES = ["E1.2", "E10.1", "E11.0", "E11.65", "E11.9", "I10.0", "I10.1", "J45.0", "Z51.1"]
PATHS = ["shoes/boots/hiking", "shoes/boots/ski", "shoes/clogs", "shoestrings/a", "thé/vert"]
PATHS += ["thé/noir", "toys/kites", "toys/shoes/red"]
FAMILIES = {"E11*": CODES[2:5], "E1.*": CODES[:1], "I10*": CODES[5:7], "shoes/*": PATHS[:3]}
FAMILIES |= {"shoes/boots*": PATHS[:2], "thé*": PATHS[4:6]}
GROUPS = {"serious": GENRES[:2], "light": GENRES[4:]}
BOXES = ["by mail", "by phone", "in person"]
# In UTC: each side of Berlin's changes of the clocks and of its new year, then two years of days.
CHANGES = [dt.datetime(2024, 3, 31, 1), dt.datetime(2024, 10, 27, 1), dt.datetime(2023, 12, 31, 23)]
MOMENTS = [it - dt.timedelta(seconds=early) for it in CHANGES for early in (0, 1)]
MOMENTS = sorted(
    MOMENTS + [dt.datetime(2023, 1, 1) + n * dt.timedelta(25, 18e3) for n in range(28)]
)
WEEKDAYS = "Mon Tue Wed Thu Fri Sat Sun".split()  # noqa: SIM905
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
SECONDS = [
    0.0,
    9.0,
    59.9,
    60.0,
    *(75.0 + 450 * n for n in range(8)),
    3599.0,
    3875.3,
    86_399.0,
    90_000.0,
    3e5,
]
GAPS = [" ", ", ", "-", "_", "\n", "£", "’", "😀"]
TYPES = ("or", "and", "xor", "m_of_n", "or_of_ands")

# For each test, how many values it takes, and whether a cell that is not missing passes it.
SEVERAL = None
TESTS = {
    ">": (1, lambda cell, value: cell > value),
    "<=": (1, lambda cell, value: cell <= value),
    ">=": (1, lambda cell, value: cell >= value),
    "<": (1, lambda cell, value: cell < value),
    "between": (2, lambda cell, low, high: low < cell <= high),
    "outside": (2, lambda cell, low, high: cell <= low or cell > high),
    "in": (SEVERAL, lambda cell, *values: cell in values),
    "has": (SEVERAL, lambda cell, *values: any(item in values for item in cell)),
    "missing": (0, lambda cell: False),
}
RANKING = (">", "<=", ">=", "<", "between", "outside")


def as_it_is(fact, rng):
    return fact


def in_any_case(fact, rng):
    """Change the case, where that can be undone, and perhaps decompose the accents."""
    forms = (fact, fact.lower(), fact.upper(), fact.replace("ß", "ẞ").upper())
    text = rng.choice([it for it in forms if it.lower() == fact.lower()])
    return unicodedata.normalize(rng.choice(["NFC", "NFD"]), text)


def as_prose(words, rng):
    forms = ([it, it.upper(), it.replace("i", "İ").replace("ß", "ẞ")] for it in words)
    spelt = (rng.choice([it for it in own if "SS" not in it]) for own in forms)
    return unicodedata.normalize(rng.choice(["NFC", "NFD"]), rng.choice(GAPS).join(spelt))


def joined(*marks, spell=as_it_is):
    return lambda tags, rng: rng.choice(marks).join(spell(tag, rng) for tag in tags)


def printed(tags, rng):
    return repr([in_any_case(tag, rng) for tag in tags])


@dataclass
class Store:
    """One kind of column: the facts that it may hold, and how a table spells them.

    `later` is the spelling in the table that the features are applied to, if that differs from the
    one searched. `held` is the key of the column types in `databases.py` that can hold the cells.

    `derived` gives, for the name of each column that is derived from this one, its store and how
    its fact follows. `families` are further values that stand for several tags. The tags of a
    pool are `spread` over columns.
    """

    kind: str
    facts: list
    dtype: object = "string"
    spell: Callable = as_it_is
    later: Callable | None = None
    encoding: str = "auto"
    missing_code: object = None
    is_ordered: bool = False
    held: str = "text"
    derived: dict = field(default_factory=dict)
    families: dict = field(default_factory=dict)
    spread: Callable | None = None

    @property
    def tests(self):
        if self.kind in ("tags", "words"):
            return ["has", "missing"]
        return ["in", "missing", *RANKING * (self.is_ordered or self.kind in ("number", "date"))]

    def value(self, fact):
        """Return a fact as a condition holds it."""
        if self.kind in ("category", "date") and not isinstance(fact, str):
            return str(fact).removesuffix(".0").removesuffix(" 00:00:00")
        return fact


def scale(facts, held):
    dtype = pd.CategoricalDtype(facts, ordered=True)
    return Store("category", facts, dtype, is_ordered=True, held=held)


def times(zone):
    """Return the store of `MOMENTS` in a time zone, or with None, as they stand."""

    def local(fact, rng=None):
        return fact.replace(tzinfo=dt.UTC).astimezone(zone) if zone else fact

    parts = {
        "weekday of {}": (ordered(WEEKDAYS), lambda it: WEEKDAYS[local(it).weekday()]),
        "month of {}": (ordered(MONTHS), lambda it: MONTHS[local(it).month - 1]),
        "hour of {}": (Store("number", list(map(float, range(24)))), lambda it: local(it).hour),
    }
    dtype = pd.DatetimeTZDtype("us", zone) if zone else "datetime64[us]"
    return Store("date", MOMENTS, dtype, spell=local, held="date", derived=parts)


def ordered(facts):
    return Store("category", facts, is_ordered=True)


def codes(facts, **fields):
    families = {name: it for name, it in (FAMILIES | GROUPS).items() if it[0] in facts}
    return Store("tags", facts, families=families, **fields)


def clock(seconds, rng):
    whole, tenths = divmod(round(seconds * 10), 10)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}{f'.{tenths}' * bool(tenths)}"


def in_slots(name, tags, rng):
    cells = [*tags, *rng.choices([None, "n/a"], k=3)][:3]
    return {f"{name} {n}": it for n, it in zip("abc", rng.sample(cells, 3), strict=True)}


def as_ticks(name, tags, rng):
    return {box: "Yes" if box in tags else rng.choice(["No", None]) for box in BOXES}


STORES = {
    "float": Store("number", sorted(NUMBERS), "float64", held="float"),
    "integer": Store("number", [-3.0, 0.0, 1.0, 40.0], "Int64", held="short"),
    "float32": Store(
        "number",
        [0.0, 0.1, 0.3, 29.85, 12345.66, 12345.67],
        "float32",
        missing_code=-9,
        held="short",
    ),
    "comma": Store(
        "number",
        [0.5, 7.0, 1234.5],
        spell=lambda it, _: f"{it:_}".replace(".", ",").replace("_", "."),
    ),
    "date": Store("date", DATES, "datetime64[us]", held="date"),
    "day first": Store(
        "date", [dt.datetime(2023, 12, 25), *DATES[4:]], spell=lambda it, _: f"{it:%d/%m/%Y %H:%M}"
    ),
    "bool": Store("boolean", [False, True], "boolean", held="boolean"),
    "bit": Store("boolean", [False, True], "float64", held="boolean"),
    "yes/no": Store("boolean", [False, True], spell=lambda it, _: "Yes" if it else "No"),
    "text": Store("category", CATEGORIES, encoding="categories"),
    "categorical": Store("category", CATEGORIES[:5], "category"),
    "city": Store("category", CITIES, later=in_any_case, missing_code="refused"),
    "zip": Store("category", ["01067", "01234", "80331"]),
    "ordinal": Store(
        "category", SIZES, later=in_any_case, encoding=f"ordinal:{','.join(SIZES)}", is_ordered=True
    ),
    "scale": scale([1.0, 1.5, 2.0, 5.0], "short"),
    "quarter": scale([dt.datetime(2024, month, 1) for month in (1, 4, 7)], "date"),
    "tags": Store("tags", TAGS, spell=joined("|", " | "), encoding="tags:|"),
    "list": Store("tags", TAGS, "object", held="list"),
    "genres": Store("tags", GENRES, spell=joined(";"), later=joined(";", spell=in_any_case)),
    "rejoined": Store("tags", GENRES, spell=joined("|"), later=joined(", ")),
    "printed": Store("tags", GENRES, "object", later=printed),
    "words": Store("words", WORDS, spell=as_prose, encoding="words"),
    "times": times(None),
    "Berlin": times(ZoneInfo("Europe/Berlin")),
    "offset": times(dt.timezone(-dt.timedelta(hours=3))),
    "clock": Store("number", SECONDS, spell=clock),
    "laps": Store(
        "number",
        [*SECONDS[3:-4], 3600.0, 3601.0, 7e3],
        spell=lambda it, _: f"{it // 60:.0f}:{it % 60:02.0f}",
    ),
    "duration": Store(
        "number", SECONDS, "timedelta64[us]", lambda it, _: dt.timedelta(0, it), held="span"
    ),
    "code": Store("category", CODES, derived={"{} (families)": (codes(CODES), lambda it: [it])}),
    "codes": codes(CODES, spell=joined("; "), later=joined(";", spell=in_any_case)),
    "paths": codes(PATHS, dtype="object", held="list"),
    "grouped": codes(GENRES, spell=joined("|")),
    "pool": codes(CODES, spread=in_slots),
    "boxes": Store("tags", BOXES, spread=as_ticks),
}


@dataclass
class Case:
    """A table that was searched and a later one, each column with its store and its facts."""

    stores: dict
    searched: pd.DataFrame
    table: pd.DataFrame
    facts: dict
    features: FeatureSet
    pools: dict = field(default_factory=dict)

    @property
    def options(self):
        """The options that say how the searched table is to be read."""
        stores = [(name, it) for name, it in self.stores.items() if name in self.searched]
        groups = {item: group for group, items in GROUPS.items() for item in items}
        return {
            "pool": self.pools,
            "hierarchy": {name: groups for name, it in stores if it is STORES["grouped"]},
            "encoding": {name: it.encoding for name, it in stores},
            "missing_codes": {name: [it.missing_code] for name, it in stores if it.missing_code},
        }

    def column(self, key):
        """Return the name of the column of one of `STORES`."""
        return next(name for name, store in self.stores.items() if store is STORES[key])

    def expected(self, name):
        formula = self.features.formulas[name]
        return [int(self._holds(formula, row)) for row in range(len(self.table))]

    def _holds(self, rule, row):
        if isinstance(rule, Condition):
            store, cell = self.stores[rule.column], self.facts[rule.column][row]
            if cell is None:
                return (rule.test == "missing") != rule.negated
            # The facts are listed in order, so their places compare as they do.
            values = (it for value in rule.values for it in store.families.get(value, [value]))
            places = [list(map(store.value, store.facts)).index(it) for it in values]
            place = store.facts.index
            cell = list(map(place, cell)) if isinstance(cell, list) else place(cell)
            return TESTS[rule.test][1](cell, *places) != rule.negated
        n, n_true = len(rule.parts), sum(self._holds(part, row) for part in rule.parts)
        if rule.type == "m_of_n":
            return rule.counts[0] <= n_true <= rule.counts[1]
        types = {
            "or": n_true > 0,
            "and": n_true == n,
            "xor": n_true % 2,
            "majority": n_true > n / 2,
        }
        return types[rule.type.removesuffix("_of_ands")]


def random_case(seed, **options):
    """Return a table, features on it, and the columns that they should give."""
    case = draw_case(seed, **options)
    return case.table, case.features, {name: case.expected(name) for name in case.features.names}


def draw_case(seed, n_rows=40, types=TYPES, leave_out=(), every_test=False):
    """Return random formulas; with `every_test`, also each test of each kind on its own.

    To keep it quick, the stores take turns at the tests of `RANKING`.
    """
    rng = random.Random(seed)
    wanted = [store for key, store in STORES.items() if key not in leave_out]
    names = AWKWARD + [f"column {chr(code)}" for code in range(ord("a"), ord("z"))]
    stores = dict(zip(rng.sample(names[: len(wanted)], len(wanted)), wanted, strict=True))
    case = Case(stores, pd.DataFrame(), pd.DataFrame(), {}, FeatureSet({}))
    for name, store in list(stores.items()):
        searched, facts = _facts(rng, store, 60), _facts(rng, store, n_rows)
        case.facts[name] = facts
        for table, own, spell in (case.searched, searched, None), (case.table, facts, store.later):
            columns = _columns(name, store, own, spell or store.spell, rng)
            table[list(columns)] = columns
        if store.spread:
            case.pools[name] = list(columns)
        for shape, (derived, derive) in store.derived.items():
            stores[shape.format(name)] = derived
            case.facts[shape.format(name)] = [it and derive(it) for it in facts]
    encoder = encode(case.searched, **case.options).encoder
    assert [name for name, it in stores.items() if encoder.readers[name].kind != it.kind] == []
    formulas = {name: _formula(rng, stores, types) for name in rng.sample(AWKWARD, 12)}
    for turn, (name, store) in enumerate(stores.items() if every_test else (), seed):
        for test in (it for it in store.tests if it not in RANKING[turn % 2 :: 2]):
            formulas[f"f{len(formulas)}"] = Formula("or", [_condition(rng, name, store, test)])
    case.features = FeatureSet(formulas, encoder=encoder)
    return case


def _facts(rng, store, n_rows):
    """Draw every fact, as far as the rows go, and in most columns some blanks."""
    share = rng.choice([0, 0.3, 0.3])
    more = [None if rng.random() < share else rng.choice(store.facts) for _ in range(n_rows)]
    facts = rng.sample([*store.facts, *more][:n_rows], n_rows)
    if store.kind not in ("tags", "words"):
        return facts
    lists = (it and [it, *rng.sample(store.facts, rng.randint(0, 2))] for it in facts)
    return [it and rng.sample(sorted(set(it)), len(set(it))) for it in lists]


def _columns(name, store, facts, spell, rng):
    if store.spread:
        return pd.DataFrame([store.spread(name, it or [], rng) for it in facts], dtype="string")
    blanks = [None, store.missing_code]
    cells = [rng.choice(blanks) if fact is None else spell(fact, rng) for fact in facts]
    return pd.Series(cells, dtype=store.dtype).to_frame(name)


def _formula(rng, stores, types, depth=0):
    type = rng.choice(types)
    inner = (["and"], 2) if type == "or_of_ands" else (types, depth + 1)
    share = 0 if depth >= 2 else 0.7 if type == "or_of_ands" else 0.15
    parts = [
        _formula(rng, stores, *inner)
        if rng.random() < share
        else _condition(rng, name, stores[name], rng.choice(stores[name].tests))
        for name in rng.choices(list(stores), k=rng.choice([0, 1, 1, 1, 2, 2, 3, 5]))
    ]
    counts = sorted(rng.choices(range(len(parts) + 1), k=2)) if type == "m_of_n" else None
    return Formula(type, parts, counts)


def _condition(rng, column, store, test):
    count = TESTS[test][0]
    if count is SEVERAL:
        count = rng.randint(1, min(4, len(store.facts) - 1))
    values = tuple(map(store.value, sorted(rng.sample(store.facts, count), key=store.facts.index)))
    if test == "has" and store.families:
        values = (*values[: rng.randrange(3)], *rng.sample(list(store.families), rng.randint(1, 2)))
    order = tuple(map(store.value, store.facts)) if store.is_ordered and test in RANKING else ()
    label = store.spell(*values, rng) if store is STORES["yes/no"] and values else ""
    return Condition(column, store.kind, test, values, rng.random() < 0.5, label=label, order=order)
