"""Where a value came from, and how that passes through the operations that SQL and Python share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from datavet.agents.grounding.known_figures import Figures, is_common, numbers_written, written_number

Numbers = frozenset[float]
NUMBER_SETS = ("bare", "derived", "worded", "bounds", "terms", "factors", "settings")
YEARS = range(1900, 2101)


@dataclass(frozen=True)
class Origin:
    """What a value, or any part of a table or list, is made of. The sets hold typed numbers that were never shown."""

    data: bool = False
    """Some of it depends on the inputs."""
    shown: bool = False
    """Some of it is a figure that the agent was shown."""
    bare: Numbers = frozenset()
    """Numbers that stand as they were typed."""
    derived: Numbers = frozenset()
    """Numbers from which a part was worked out, with no data."""
    worded: Numbers = frozenset()
    """Numbers within typed text."""
    bounds: Numbers = frozenset()
    """The ends of a sequence that only counts up, such as `range`."""
    terms: Numbers = frozenset()
    """Numbers that were added to data or put in its place, and that no formula or question explains."""
    factors: Numbers = frozenset()
    """Numbers, likewise unexplained, by which data was multiplied or divided."""
    settings: Numbers = frozenset()
    """Numbers that only chose rows or set up a function. They may come back as labels."""
    text: str | None = None
    """A literal's spelling."""
    parts: Mapping[str, "Origin"] = field(default_factory=dict)
    """Named columns or entries, which the other fields do not cover."""

    @property
    def typed(self) -> Numbers:
        return self.bare | self.derived


NOTHING, DATA = Origin(), Origin(data=True)


def together(origins: Iterable[Origin]) -> Origin:
    """Return the origin of values that stand side by side, as in a list or a table."""
    found = [part for origin in origins for part in (origin, *(together([one]) for one in origin.parts.values()))]
    sets = {name: frozenset().union(*(getattr(part, name) for part in found)) for name in NUMBER_SETS}
    return Origin(any(part.data for part in found), any(part.shown for part in found), **sets)  # type: ignore[arg-type]


def as_setting(*origins: Origin) -> Origin:
    """Return what a condition or a parameter gives to the value that it steers."""
    whole = together(origins)
    return Origin(data=whole.data, settings=whole.settings | whole.typed | whole.worded | whole.bounds)


def worked_out(*origins: Origin) -> Origin:
    """Return the origin of a function's result, which need not look like the numbers that went in."""
    whole = together(origins)
    if whole.data:
        return whole
    return replace(whole, bare=frozenset(), bounds=frozenset(), derived=whole.typed | whole.bounds)


@dataclass
class Rules:
    """The operations whose outcome depends on what the agent has been shown and asked."""

    shown: Figures
    asked: Figures

    def number(self, value: float, text: str) -> Origin:
        if (size := abs(value)) in self.shown:
            return Origin(shown=True, text=text)
        return Origin(bare=frozenset({size}), text=text)

    def string(self, text: str) -> Origin:
        if (value := written_number(text)) is not None:
            return self.number(value, text)
        return Origin(
            worded=frozenset(number for number in numbers_written(text) if number not in self.shown), text=text
        )

    def unexplained(self, numbers: Numbers) -> Numbers:
        return frozenset(number for number in numbers if not is_common(number) and number not in self.asked)

    def as_operand(self, origin: Origin, scales: bool = False) -> Origin:
        """Return what a value gives to the data that it is combined with."""
        whole = together([origin])
        if whole.data:
            return whole
        left = self.unexplained(whole.typed)
        whole = replace(whole, bare=frozenset(), derived=frozenset(), settings=whole.settings | whole.typed - left)
        return replace(whole, factors=whole.factors | left) if scales else replace(whole, terms=whole.terms | left)

    def mixed(self, origins: Sequence[Origin]) -> Origin:
        """Return the origin of a value that may be any of these, as with `coalesce` or `max`."""
        whole = together(origins)
        return together(map(self.as_operand, origins)) if whole.data else whole

    def chosen(self, condition: Origin, branches: Sequence[Origin]) -> Origin:
        """Return the origin of the branch that a condition picks."""
        found = self.mixed([as_setting(condition), *branches])
        # The names of bands, such as "18-29", hold numbers that are near the condition's but need not be in it.
        return replace(found, worded=frozenset()) if found.data and as_setting(condition).settings else found

    def compared(self, origins: Sequence[Origin]) -> Origin:
        whole = together(origins)
        if whole.data:
            return as_setting(whole)
        return worked_out(replace(whole, bare=frozenset(number for number in whole.bare if number not in self.asked)))

    def called(self, first: Origin, others: Sequence[Origin]) -> Origin:
        """Return the origin of an unknown function's result. Beside data, its later arguments are parameters."""
        arguments = [together([argument]) for argument in (first, *others)]
        if not any(argument.data for argument in arguments):
            return worked_out(*arguments)
        subject = arguments[0] if arguments[0].data else replace(self.as_operand(first), worded=frozenset())
        return together([subject, *(other if other.data else as_setting(other) for other in arguments[1:])])

    def arithmetic(self, operator: str, left: Origin, right: Origin, are_same: bool = False) -> Origin:
        """Return the origin of `left operator right`. `are_same` says that both are one expression."""
        is_zero = [side.text is not None and written_number(side.text) == 0 for side in (left, right)]
        if (operator == "*" and any(is_zero)) or (are_same and operator in ("-", "/", "//", "%")):
            return Origin(derived=frozenset({float(operator in ("/", "//"))}))
        left, right = together([left]), together([right])
        if left.data or right.data:
            if operator == "-" and not left.data and all(number in YEARS for number in left.typed):
                left = replace(left, bare=frozenset(), derived=frozenset())
            return self._with_data(operator, left, right)
        if left.shown or right.shown or left.bounds or right.bounds:
            whole = together([left, right])
            return replace(whole, bare=frozenset(), derived=self.unexplained(whole.typed))
        return worked_out(left, right)

    def _with_data(self, operator: str, left: Origin, right: Origin) -> Origin:
        """Return the origin of arithmetic on data. The width of a band, as in `floor(x / 20) * 20`, is a setting."""
        if operator in ("//", "%") and not right.data:
            return together([left, as_setting(right)])
        found = together([self.as_operand(left, operator == "*"), self.as_operand(right, operator not in ("+", "-"))])
        if operator == "/" and not right.data:
            return replace(found, settings=found.settings | right.typed)
        widths = (left.settings & right.typed) | (right.settings & left.typed)
        return replace(found, factors=found.factors - widths) if operator == "*" else found
