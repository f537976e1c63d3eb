"""The research statistics: false claims on null tables, power on planted effects, and published studies.

    uv run python benchmarks/research.py null | unaided | power [TABLES [DESIGN [FIRST_SEED]]]
    uv run python benchmarks/research.py studies FOLDER

Each simulated table goes through the split, the rules' choice of three hypotheses, their tests and Holm's correction.
`null` gives each table its option, and `unaided` gives none.
The oracle is told the pair of columns and the true covariance of the sealed rows, and tests at 5%.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import toeplitz
from scipy.signal import lfilter
from statsmodels.regression.linear_model import GLS
from threadpoolctl import threadpool_limits

from datavet.answering.evaluation.statistics import interval_of_mean
from datavet.research.confirmation import estimate_planned, holm_corrected_results
from datavet.research.dependent_rows import find_dependence, follows_row_order, subject_under
from datavet.research.hypotheses.candidates import rank_candidates
from datavet.research.hypotheses.planning import Planner, plan_stated
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import Columns
from datavet.research.row_order import POSITION
from datavet.research.sealing import SplitRule, confirmation_mask

ROWS, GROUPS, PANEL_SUBJECTS = 300, 30, 12
PANEL, PERIOD = SplitRule(time="year"), np.arange(ROWS) // PANEL_SUBJECTS
Noise = Callable[[np.random.Generator, np.ndarray], np.ndarray]


def series(persistence: float) -> Noise:
    return lambda chance, _: lfilter([1], [1, -persistence], chance.normal(size=ROWS + 100))[100:]


DESIGNS: dict[str, tuple[SplitRule, Noise]] = {
    "independent": (SplitRule(), lambda chance, _: chance.normal(size=ROWS)),
    "clustered": (
        SplitRule(group="site"),
        lambda chance, site: chance.normal(size=GROUPS)[site] + chance.normal(size=ROWS),
    ),
    "time, autocorrelation 0.7": (SplitRule(time="day"), series(0.7)),
    "time, autocorrelation 0.95": (SplitRule(time="day"), series(0.95)),
    "time, random walks": (SplitRule(time="day"), series(1)),
    "time, slow drift under noise": (
        SplitRule(time="day"),
        lambda chance, site: 0.3 * series(0.98)(chance, site) + chance.standard_t(5, ROWS),
    ),
    "time, a moving average": (
        SplitRule(time="day"),
        lambda chance, _: np.convolve(chance.normal(size=ROWS + 6), np.ones(7), "valid"),
    ),
    "panel of drifting subjects": (
        PANEL,
        lambda chance, site: (
            chance.normal(size=(len(set(PERIOD)), PANEL_SUBJECTS)).cumsum(axis=0).ravel() / 3
            + chance.normal(1, 0.5, GROUPS)[site] * series(0.5)(chance, site)[PERIOD]
            + chance.normal(size=ROWS)
        ),
    ),
    "panel with shared shocks": (
        PANEL,
        lambda chance, site: (
            chance.normal(size=GROUPS)[site] + series(0.7)(chance, site)[PERIOD] + chance.normal(size=ROWS)
        ),
    ),
}
CORRELATIONS: dict[str, Callable[[pd.DataFrame], np.ndarray]] = {
    "independent": lambda rows: np.eye(len(rows)),
    "clustered": lambda rows: np.eye(len(rows)) + np.equal.outer(*[rows["site"].to_numpy()] * 2),
    "time, autocorrelation 0.7": lambda rows: toeplitz(0.7 ** np.arange(len(rows))),
    "time, autocorrelation 0.95": lambda rows: toeplitz(0.95 ** np.arange(len(rows))),
}


def simulated(seed: int, rule: SplitRule, noise: Noise, effect: float) -> pd.DataFrame:
    """Return a table of five measurements (one skewed), a count, a yes or no, and a label. Clusters are unequal."""
    chance = np.random.default_rng(seed)
    site = chance.choice(GROUPS, ROWS, p=chance.dirichlet([3] * GROUPS))
    site = np.arange(ROWS) % PANEL_SUBJECTS if rule == PANEL else site
    a, b, c, d, e, f, g, h = (
        (series - series.mean()) / series.std() for series in (noise(chance, site) for _ in range(8))
    )
    columns = {"a": a, "b": b + effect * a, "c": c, "d": d, "e": np.exp(e), "visits": chance.poisson(np.exp(f / 2))}
    labels = {
        "treated": np.where(g > 0, "yes", "no"),
        "band": np.array(["low", "mid", "high"])[np.digitize(h, [-0.5, 0.5])],
    }
    keys = {"site": site} if rule.group else {"day": np.arange(ROWS)} if rule.time else {}
    keys = {"firm": [f"firm {number}" for number in site], "year": PERIOD} if rule == PANEL else keys
    return pd.DataFrame({**columns, **labels, **keys})


def claims(table: pd.DataFrame, rule: SplitRule) -> dict[tuple[str, ...], str]:
    """Return the verdict of each of the rules' three hypotheses, by its pair of columns."""
    explored = Columns(table[~confirmation_mask(table, rule)], rule.group)
    tests = rank_candidates(Planner(explored, rule, subject_under(rule, explored)), None, 3)
    results = holm_corrected_results(tests, [estimate_planned(table, test, in_full=False)[0] for test in tests], [])
    return {result.planned.hypothesis.pair: result.verdict for result in results}


def share(hits: list[bool]) -> str:
    return "{:.1%} ({:.1%} to {:.1%})".format(np.mean(hits), *interval_of_mean(hits))


def designs(start: str) -> list[tuple[str, tuple[SplitRule, Noise]]]:
    return [design for design in DESIGNS.items() if design[0].startswith(start)]


def null(tables: str = "500", only: str = "", first_seed: str = "0") -> None:
    seeds = range(int(first_seed), int(first_seed) + int(tables))
    for name, (rule, noise) in designs(only):
        found = [set(claims(simulated(seed, rule, noise, 0), rule).values()) for seed in seeds]
        supported, either = (
            share([bool(given & verdicts) for given in found])
            for verdicts in ({"supported"}, {"supported", "contradicted"})
        )
        print(f"{name}: a supported claim in {supported}; supported or contradicted in {either}", flush=True)


def patients(seed: int, count: int = 20, name: str = "patient_id", spread: float = 1) -> pd.DataFrame:
    """Return a null table in which each subject has several rows, and two columns are the same in all of them."""
    chance, subject = np.random.default_rng(seed), np.arange(ROWS) % count
    columns = {key: spread * chance.normal(size=count)[subject] + chance.normal(size=ROWS) for key in "abcd"}
    traits = {"size": chance.normal(size=count)[subject], "arm": chance.choice(["x", "y"], count)[subject]}
    return pd.DataFrame({name: subject + 1, **columns, **traits})


def like(design: str) -> Callable[[int], pd.DataFrame]:
    return lambda seed: simulated(seed, *DESIGNS[design], 0)


UNAIDED: dict[str, Callable[[int], pd.DataFrame]] = {
    "20 patients of 15 rows": patients,
    "100 subjects of 3 rows, numbered in a column whose name says nothing": lambda seed: patients(seed, 100, "k"),
    "30 unequal clusters": like("clustered"),
    "a series with its day": like("time, autocorrelation 0.95"),
    "a series with no column of time": lambda seed: like("time, autocorrelation 0.7")(seed).drop(columns="day"),
    "a panel with shared shocks": like("panel with shared shocks"),
    "independent": like("independent"),
}


def unaided(tables: str = "300", only: str = "", first_seed: str = "0") -> None:
    for name, make in ((name, make) for name, make in UNAIDED.items() if name.startswith(only)):
        supported, rules = [], Counter[str]()
        for seed in range(int(first_seed), int(first_seed) + int(tables)):
            table = make(seed)
            rule = find_dependence(Columns(table))
            if rule == SplitRule() and follows_row_order(Columns(table)):
                table, rule = table.assign(**{POSITION: np.arange(ROWS)}), SplitRule(time=POSITION)
            rules[" and ".join(filter(None, (rule.group, rule.time))) or "nothing"] += 1
            supported.append("supported" in claims(table, rule).values())
        print(f"{name}: a supported claim in {share(supported)}; detected {dict(rules)}", flush=True)


def oracle_finds(table: pd.DataFrame, rule: SplitRule, correlation: Callable[[pd.DataFrame], np.ndarray]) -> bool:
    rows = table[confirmation_mask(table, rule)]
    fit = GLS(rows["b"], np.c_[rows["a"], np.ones(len(rows))], correlation(rows)).fit()
    return bool(fit.pvalues.iloc[0] < 0.05 and fit.params.iloc[0] > 0)


def found_alone(table: pd.DataFrame, rule: SplitRule) -> bool:
    """Whether the planted slope is supported on the sealed rows, when it is proposed and is the primary hypothesis."""
    explored = Columns(table[~confirmation_mask(table, rule)], rule.group)
    trend = list(filter(None, [rule.time]))
    planned = Planner(explored, rule, None).plan(
        Hypothesis(outcome="b", exposure="a", adjust_for=trend, direction="positive")
    )
    [result] = holm_corrected_results([planned], [estimate_planned(table, planned, in_full=False)[0]], [])
    return result.verdict == "supported"


def power(tables: str = "200", only: str = "", first_seed: str = "0") -> None:
    seeds = range(int(first_seed), int(first_seed) + int(tables))
    for name, (rule, noise) in (design for design in designs(only) if design[0] in CORRELATIONS):
        for effect in (0.2, 0.3):
            made = [simulated(seed, rule, noise, effect) for seed in seeds]
            oracle = np.mean([oracle_finds(table, rule, CORRELATIONS[name]) for table in made])
            alone = np.mean([found_alone(table, rule) for table in made])
            unaided = np.mean([claims(table, rule).get(("a", "b")) == "supported" for table in made])
            print(
                f"{name}, slope {effect}: the oracle {oracle:.0%}, our test {alone:.0%} ({alone / oracle:.2f} of it), "
                f"and proposed by the rules and supported among three {unaided:.0%}",
                flush=True,
            )


def studies(folder: str) -> None:
    for case in json.loads(Path(folder, "cases.json").read_bytes()):
        table = pd.read_csv(Path(folder, case["file"]))

        def named(column: str, table: pd.DataFrame = table, text: str = case["contrast"]) -> list[str]:
            """Return the column's values, in the order in which the case's contrast mentions them."""
            values = table[column].astype(str).unique() if table[column].nunique() == 2 else []
            places = {value: found.start() for value in values if (found := re.search(rf"\b{value}\b", text))}
            return sorted(places, key=places.get)

        factors = [name for name in case["adjust_for"] if f"{name} as a factor" in case["expected"]["method"]]
        stated = {key: case[key] for key in ("outcome", "exposure", "adjust_for", "cluster")}
        hypothesis = Hypothesis(
            **stated,
            event=next(iter(named(case["outcome"])), None),
            contrast=named(case["exposure"]),
            categorical=factors,
        )
        tests = plan_stated([hypothesis], Columns(table), SplitRule())
        [result] = holm_corrected_results(tests, [estimate_planned(table, tests[0])[0]], [])
        error = result.found.adjusted.estimate / case["expected"]["estimate"] - 1
        print(
            f"{case['file']}: n {result.found.n}, {result.summary()}; off by "
            f"{error:+.4%}{', reversal' if result.reversal else ''}; warnings: {result.warnings}"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        {part.__name__: part for part in (null, unaided, power, studies)}[sys.argv[1]](*sys.argv[2:])
