"""Giving an equation its plainest constants and its rounding, and measuring how well a sample keeps it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datavet.meaning.relations.records import Cells, Relation, Term
from datavet.meaning.relations.sample import Mask, Numbers, Sample

FEWEST_ROWS = 30
MOST_BROKEN = 0.05
AS_MANY = 0.98
"""A stricter reading of the rounding is taken if this share of the rows that keep a looser one keep it too."""
WIDENINGS = (1, 3, 10)


@dataclass(frozen=True)
class Fit:
    relation: Relation
    cells: dict[str, Numbers]
    """The sample's rows in which the formula has a value to compare."""

    @property
    def rows(self) -> int:
        return len(self.cells[self.relation.column])

    @cached_property
    def kept(self) -> Mask:
        return keeps(self.relation, self.cells)

    @property
    def share(self) -> float:
        return float(self.kept.mean())

    def share_by_chance(self, name: str) -> float:
        """The share of rows that would keep it if one column's cells were taken from other rows."""
        return float(keeps(self.relation, {**self.cells, name: np.roll(self.cells[name], 1)}).mean())

    @cached_property
    def is_a_rule(self) -> bool:
        """Whether nearly all rows keep it, and far more than chance or a generous tolerance would let."""
        relation = self.relation
        if self.share < 1 - MOST_BROKEN:
            return False
        chances = [self.share_by_chance(name) for name in relation.columns]
        is_exact = len(relation.inputs) > 1 and not any(relation.rounding.get(name) for name in relation.inputs)
        return min(chances) <= (0.6 if is_exact else 0.15) and max(chances) < self.share - 1 / self.rows


def keeps(relation: Relation, cells: Cells) -> Mask:
    """For each row, what `Relation.holds` gives in SQL."""
    miss = relation.miss(cells)
    excess = np.abs(miss) if relation.comparison == "=" else -miss
    return np.asarray(~(np.isfinite(miss) & (excess > relation.tolerance(cells))))


def fitted(candidate: Relation, sample: Sample) -> Fit | None:
    """None if too few rows have all its columns."""
    is_defined = np.isfinite(candidate.miss(sample.cells))
    if is_defined.sum() < FEWEST_ROWS:
        return None
    cells = {name: sample.cells[name][is_defined] for name in candidate.columns}
    relation = _with_its_total_first(_with_plain_numbers(candidate, cells))
    if len(candidate.terms) == 1 and not candidate.is_linear:
        # A product seldom has a fixed charge beside it, so that must fit far better.
        charged = _shifted(_with_its_total_first(candidate), cells)
        relation = charged if _loss(charged, cells) < 0.2 * _loss(relation, cells) else relation
    cells = {name: values[np.isfinite(relation.miss(cells))] for name, values in cells.items()}
    fits = [Fit(relation.model_copy(update={"rounding": rounding}), cells) for rounding in _roundings(relation, sample)]
    if fits[0].rows < FEWEST_ROWS:
        return None
    fit = next(fit for fit in fits if fit.share >= AS_MANY * fits[-1].share)
    return fit if fit is fits[0] and relation.is_linear and not relation.times else _widened(fit)


def _roundings(relation: Relation, sample: Sample) -> Iterator[dict[str, float]]:
    """From strict to loose: only the result is rounded, so are the measurements, or so are all columns."""
    units = {name: sample.unit(name) for name in relation.columns}
    own = units[relation.column]
    is_a_plain_sum = relation.is_linear and all(abs(term.weight) == 1 for term in relation.terms)
    is_exact = (is_a_plain_sum and own <= min(units.values())) or relation.times
    yield {relation.column: own / 2 if is_exact else own}
    yield {name: unit for name, unit in units.items() if name == relation.column or not sample.is_a_count(name)}
    yield units


def _widened(fit: Fit) -> Fit:
    """A wrong row stands apart. If most misses hug the tolerance, they are noise, and the tolerance is too narrow."""
    wider = fit
    for times in WIDENINGS:
        wider, beyond = _times(fit, times), _times(fit, 3 * times)
        if 1 - beyond.share >= 0.6 * (1 - wider.share):
            return wider
    return fit if fit.share < 1 - MOST_BROKEN else wider


def _times(fit: Fit, times: int) -> Fit:
    rounding = {name: times * error for name, error in fit.relation.rounding.items()}
    return Fit(fit.relation.model_copy(update={"rounding": rounding}), fit.cells)


def _with_plain_numbers(relation: Relation, cells: Cells) -> Relation:
    """The relation with the weights and the constant of the fewest digits that fit as well as any."""
    [first, *others] = relation.terms
    if not others and not (first.is_plain and first.weight != 1):
        ratios = cells[relation.column] / first.value(cells)
        # Rounding disturbs the larger values least.
        sizes = np.abs(cells[relation.column])
        ratios = ratios[np.isfinite(ratios) & (sizes >= np.median(sizes)) & (ratios != 0)]
        scaled = _best(relation, cells, 0, first.weight * float(np.median(ratios)) if len(ratios) else 1)
        shifted = _shifted(relation, cells)
        return min((scaled, shifted), key=lambda option: _loss(option, cells)) if first.is_plain else scaled
    for place, term in enumerate(relation.terms):
        if abs(term.weight) != 1 and not relation.times:
            relation = _best(_centred(relation, cells), cells, place, term.weight)
    return _shifted(relation, cells)


def _best(relation: Relation, cells: Cells, place: int, weight: float) -> Relation:
    options = []
    for plain in _plain_forms(weight):
        terms = list(relation.terms)
        terms[place] = terms[place].model_copy(update={"weight": plain})
        option = relation.model_copy(update={"terms": tuple(terms)})
        options.append(_centred(option, cells) if relation.constant else option)
    return _first_of_the_best(options, cells)


def _centred(relation: Relation, cells: Cells) -> Relation:
    return relation.model_copy(update={"constant": relation.constant + float(np.median(relation.miss(cells)))})


def _shifted(relation: Relation, cells: Cells) -> Relation:
    constant = _centred(relation, cells).constant
    if relation.times:
        # Counting both ends adds one period.
        period = abs(relation.terms[1].weight)
        return relation.model_copy(update={"constant": -period if round(constant / period, 1) == -1 else 0})
    plain = (0, *_plain_forms(constant, reciprocals=False))
    return _first_of_the_best([relation.model_copy(update={"constant": value}) for value in plain], cells)


def _plain_forms(number: float, reciprocals: bool = True) -> list[float]:
    forms = []
    for digits in range(1, 9) if number else ():
        forms.append(float(f"{number:.{digits}g}"))
        if reciprocals and abs(number) < 1:
            forms.append(1 / float(f"{1 / number:.{digits}g}"))
    return list(dict.fromkeys(forms))


def _first_of_the_best(options: list[Relation], cells: Cells) -> Relation:
    losses = [_loss(option, cells) for option in options]
    enough = 1.15 * min(losses) + 2e-5 * float(
        np.median(np.abs(cells[options[0].column] - np.median(cells[options[0].column])))
    )
    return next(option for option, loss in zip(options, losses, strict=True) if loss <= enough)


def _loss(relation: Relation, cells: Cells) -> float:
    """The mean miss of all rows but the worst."""
    misses = np.abs(relation.miss(cells))
    return float(np.partition(misses, kept := int(0.8 * len(misses)))[: kept + 1].mean())


def _with_its_total_first(relation: Relation) -> Relation:
    """`total = net + tax` for `net = total - tax`, and `price = rate * size` for `rate = price / size`."""
    if relation.times:
        return relation
    if relation.is_linear:
        signs = {term.factors[0].column: term.weight for term in relation.terms}
    elif len(relation.terms) == 1:
        signs = {factor.column: factor.power for factor in relation.terms[0].factors}
    else:
        return relation
    positive = [name for name, sign in signs.items() if sign > 0]
    if len(positive) != 1 or len(signs) == 1 or not (solved := relation.solved_for(positive[0])):
        return relation
    terms = tuple(Term(weight=float(f"{term.weight:.15g}"), factors=term.factors) for term in solved.terms)
    return solved.model_copy(update={"terms": terms, "constant": solved.constant + 0.0})
