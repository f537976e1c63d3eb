"""The one search for relations. Its results become leaks, findings of broken rules, and rules of the contract."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from datavet.meaning.relations.candidates import relative_changes, sums_and_products, times_between, weighted_sum
from datavet.meaning.relations.fitting import Fit, fitted, keeps
from datavet.meaning.relations.orders import orders
from datavet.meaning.relations.records import Relation, Term
from datavet.meaning.relations.sample import Sample

SAMPLE_ROWS = 2_000
USUAL_CONSTANTS = (0, 1, 100)
"""Shares add up to these. Any other constant, such as the year from which an age is counted, may change."""


def equations(sample: Sample, target: str | None = None) -> list[Fit]:
    """The equations that many rows keep or come close to, with the best kept and the shortest first.

    Only the `target` is tried as a sum with any weights, and with a change of any size.
    """
    sample = sample.without_copies(target)
    fits: dict[tuple[frozenset[str], bool], Fit | None] = {}
    with np.errstate(all="ignore"):
        of_the_target: Iterable[Relation] = ()
        if target and target in sample.cells:
            of_the_target = chain(weighted_sum(sample, target), relative_changes(sample, target))
        for candidate in chain(times_between(sample), sums_and_products(sample), of_the_target):
            key = (frozenset(candidate.columns), candidate.is_linear)
            known = fits.get(key)
            if not (known and known.is_a_rule) and (fit := fitted(candidate, sample)):
                fits[key] = fit if not known or (fit.is_a_rule, fit.share) > (False, known.share) else known
        found = filter(None, fits.values())
        return sorted(found, key=lambda fit: (not fit.is_a_rule, len(fit.relation.columns), -fit.share))


def rules_among(fits: Iterable[Fit], sample: Sample) -> list[Relation]:
    """The relations that nearly all rows keep, without those that follow from the others."""
    with np.errstate(all="ignore"):
        lasting = [fit.relation for fit in fits if fit.is_a_rule and _is_lasting(fit)]
        independent = list(_independent(lasting))
        explained = [set(relation.columns) for relation in lasting]
        bounds = [
            order
            for order in orders(sample.without_copies())
            if not any(set(order.columns) <= both for both in explained)
        ]
        return [*independent, *_without_chains(bounds)]


def with_rare_part(relation: Relation, broken: Sample) -> Relation:
    """A sum with a further term, if one explains the rows that break it. A sample may miss a part that is mostly 0."""
    if relation.comparison != "=" or relation.times:
        return relation
    others = (name for name in broken.numbers() if name not in relation.columns)
    with np.errstate(all="ignore"):
        for term in (Term.of(name, sign) for name in others for sign in (1, -1)):
            longer = relation.model_copy(update={"terms": (*relation.terms, term)})
            if (keeps(longer, broken.cells) & np.isfinite(longer.miss(broken.cells))).mean() > 0.5:
                return longer
    return relation


def _is_lasting(fit: Fit) -> bool:
    """Two columns that are usually equal, such as a list price and the price paid, may differ for good reasons."""
    relation = fit.relation
    is_a_copy = relation.is_linear and [term.weight for term in relation.terms] == [1]
    return not is_a_copy and (bool(relation.times) or relation.constant in USUAL_CONSTANTS)


def _independent(relations: list[Relation]) -> Iterator[Relation]:
    """The equations that are no combination of earlier ones."""
    names = list(dict.fromkeys(name for relation in relations for name in relation.columns))
    taken: dict[bool, list[list[float]]] = {True: [], False: []}
    seen: list[set[str]] = []
    for relation in relations:
        if relation.is_linear:
            weights = {term.factors[0].column: term.weight for term in relation.terms}
        else:
            weights = {factor.column: factor.power for term in relation.terms for factor in term.factors}
        row, rows = [(weights | {relation.column: -1}).get(name, 0) for name in names], taken[relation.is_linear]
        is_new = not any(columns <= set(relation.columns) for columns in seen)
        if is_new and np.linalg.matrix_rank(np.array([*rows, row])) > len(rows):
            rows.append(row)
            seen.append(set(relation.columns))
            yield relation


def _without_chains(bounds: list[Relation]) -> list[Relation]:
    """Without `c ≥ a`, where `c ≥ b` and `b ≥ a` are among them."""
    below: dict[str, set[str]] = {}
    for bound in bounds:
        below.setdefault(bound.column, set()).update(bound.inputs)
    return [
        bound for bound in bounds if not any(bound.inputs[0] in below.get(middle, ()) for middle in below[bound.column])
    ]
