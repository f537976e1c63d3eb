"""Each study design: against published results, and on simulated tables whose truth is known.

    uv run python benchmarks/designs.py cases FOLDER
    uv run python benchmarks/designs.py simulate [TABLES [DESIGN|clustered [FIRST_SEED]]]

FOLDER holds `cases.json` and its tables. `simulate` gives how often the 95% interval covers a planted effect, and
how often a claim is supported where there is none.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from threadpoolctl import threadpool_limits

from datavet.research.confirmation import estimate_planned, holm_corrected_results
from datavet.research.hypotheses.planning import plan_stated
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import Columns
from datavet.research.results import HypothesisResult
from datavet.research.sealing import SplitRule

ROWS, CLUSTERS, EFFECT = 200, 30, 0.5
Made = tuple[pd.DataFrame, dict[str, Any]]
"""A table, and the keys of its hypothesis beside the outcome y, the exposure x and the confounder z."""


def result_of(table: pd.DataFrame, hypothesis: dict[str, Any], in_full: bool = True) -> HypothesisResult:
    tests = plan_stated([Hypothesis(**hypothesis)], Columns(table), SplitRule())
    return holm_corrected_results(tests, [estimate_planned(table, tests[0], in_full)[0]], [])[0]


def cases(folder: str) -> None:
    for case in json.loads(Path(folder, "cases.json").read_bytes()):
        result, expected = result_of(pd.read_csv(Path(folder, case["file"])), case["hypothesis"]), case["expected"]
        found = result.content()
        error = (
            f"off by {found['estimate'] / expected['estimate'] - 1:+.4%}" if "estimate" in expected else "no estimate"
        )
        is_right = case["significant"] in (None, result.verdict == "supported") and found["n"] == expected["n"]
        print(f"{'ok   ' if is_right else 'WRONG'} {case['file']}: {result.summary()}; {error}; {result.warnings}")


def rows_with(
    chance: np.random.Generator, is_clustered: bool, rows: int = ROWS
) -> tuple[pd.DataFrame, Callable[[], np.ndarray]]:
    """Return an exposure with its confounder, and a source of normal noise. A cluster shares 30% of that."""
    site = chance.choice(CLUSTERS, rows, p=chance.dirichlet([4] * CLUSTERS)) if is_clustered else np.arange(rows)

    def noise() -> np.ndarray:
        return 0.3**0.5 * chance.normal(size=rows)[site] + 0.7**0.5 * chance.normal(size=rows)

    leaning = chance.normal(size=rows)[site]
    return pd.DataFrame({"x": (leaning > 0.2).astype(int), "z": 0.4 * leaning + noise(), "site": site}), noise


def survival(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered)
    times = (-np.log(special.ndtr(noise())) / np.exp(effect * table.x + 0.4 * table.z)) ** 0.7
    ends = chance.uniform(0.2, 2.5, ROWS)
    return table.assign(y=(times < ends).astype(int), t=np.ceil(40 * np.minimum(times, ends))), {"duration": "t"}


def rates(chance: np.random.Generator, effect: float, is_clustered: bool, rows: int = ROWS) -> Made:
    table, noise = rows_with(chance, is_clustered, rows)
    size = chance.lognormal(3, 1, rows)
    return table.assign(
        y=chance.poisson(size * np.exp(effect * table.x + 0.3 * table.z + 0.4 * noise() - 2)), size=size
    ), {"offset": "size"}


def few_large_counts(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table = pd.DataFrame({"x": [0, 1] * 4, "z": np.repeat(range(4), 2), "size": chance.uniform(1e4, 1e5, 8)})
    return table.assign(y=chance.poisson(table["size"] * np.exp(effect * table.x + 0.3 * table.z - 5))), {
        "offset": "size"
    }


def survey(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    """Rows with a high outcome and the exposure are sampled more often, which only the weights undo."""
    table, noise = rows_with(chance, is_clustered, 6 * ROWS)
    table["y"] = effect * table.x + 0.5 * table.z + (errors := noise())
    inclusion = 0.1 + 0.4 * (errors > 0) * table.x + 0.15 * (table.z > 0)
    return table.assign(w=1 / inclusion)[chance.random(len(table)) < inclusion], {"weights": "w"}


def survey_of_events(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered, 8 * ROWS)
    table["y"] = (effect * table.x + 0.5 * table.z + special.logit(special.ndtr(noise())) > 0.7).astype(int)
    inclusion = 0.1 + 0.4 * table.y * table.x + 0.15 * (table.z > 0)
    return table.assign(w=1 / inclusion)[chance.random(len(table)) < inclusion], {"weights": "w"}


def table_of_counts(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered, 10 * ROWS)
    table["z"] = (table.z > 0).astype(int)
    table["y"] = (effect * table.x + 0.5 * table.z + special.logit(special.ndtr(noise())) > 0.7).astype(int)
    columns = ["x", "y", "z", "site"] if is_clustered else ["x", "y", "z"]
    return table.value_counts(columns).reset_index(), {"frequency": "count"}


def ordered(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered)
    latent = effect * table.x + 0.5 * table.z + special.logit(special.ndtr(noise()))
    return table.assign(y=np.digitize(latent, [-1, 0.3, 1.8])), {"family": "ordinal"}


def skewed(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered)
    return table.assign(y=np.exp(effect * table.x + 0.5 * table.z + (0.6 + 0.5 * table.x) * noise())), {
        "family": "lognormal"
    }


def paired(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered, ROWS if is_clustered else 25)
    before = 10 + 3 * noise()
    return table.assign(y0=before, y=before + effect + noise()), {"before": "y0", "exposure": None, "adjust_for": []}


def groups(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered, ROWS if is_clustered else 60)
    arm = table.site.to_numpy() % 7 % 4
    y = effect * (arm == 3) + 0.5 * table.z + (1 + 0.3 * arm) * noise()
    return table.assign(x=np.array(list("abcd"))[arm], y=y), {}


def curve(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered)
    x = noise() + 0.3 * table.z
    return table.assign(x=x, y=effect * x + 0.5 * table.z + (1 + 0.3 * (x > 0)) * noise()), {"shape": "curve"}


def difference_in_differences(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered)
    after = chance.integers(2, size=ROWS)
    y = (0.4 + effect * after) * table.x + 0.5 * table.z + noise() + after * (1 + 0.6 * noise())
    return table.assign(after=after, y=y), {"by": "after"}


def sharpened(chance: np.random.Generator, effect: float, is_clustered: bool) -> Made:
    table, noise = rows_with(chance, is_clustered)
    x = noise() + 0.3 * table.z
    return table.assign(x=x, y=effect * x + 0.5 * table.z + noise() * (1 + table.site % 2)), {"gls": True}


DESIGNS = (
    survival,
    rates,
    survey,
    survey_of_events,
    table_of_counts,
    ordered,
    skewed,
    paired,
    groups,
    curve,
    difference_in_differences,
)
RUNS = [*((design, kind) for design in DESIGNS for kind in (False, True)), (few_large_counts, False), (sharpened, True)]


def covers(result: HypothesisResult, table: pd.DataFrame) -> bool:
    """Whether the interval holds the truth. That of groups is the last one's, and that of a curve its rise."""
    if not (effect := result.found.adjusted):
        return False
    truth = EFFECT * np.ptp(np.quantile(table.x, [0.1, 0.9])) if result.planned.test.curve else EFFECT
    return effect.ci[0] <= (np.exp(truth) if result.no_effect else truth) <= effect.ci[1]


def simulate(tables: str = "500", only: str = "", first_seed: str = "0") -> None:
    for design, is_clustered in RUNS:
        if only not in ("", design.__name__) and not (only == "clustered" and is_clustered):
            continue
        covered, claimed = [], []
        for seed in range(int(first_seed), int(first_seed) + int(tables)):
            for effect in (EFFECT, 0):
                table, keys = design(np.random.default_rng([seed, effect > 0]), effect, is_clustered)
                stated = {
                    "outcome": "y",
                    "exposure": "x",
                    "adjust_for": ["z"],
                    "cluster": "site" if is_clustered else None,
                }
                result = result_of(table, stated | keys, in_full=False)
                covered += [covers(result, table)] if effect else []
                claimed += [] if effect else [result.verdict == "supported"]
        name = design.__name__.replace("_", " ") + (", clustered" if is_clustered else "")
        print(f"{name}: covered in {np.mean(covered):.1%}, a false claim in {np.mean(claimed):.1%}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        {part.__name__: part for part in (cases, simulate)}[sys.argv[1]](*sys.argv[2:])
