"""The fixed results that the sentences are about. Each function returns a check, which gives a text's faults."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from datavet.agents.evidence import evidence_of
from datavet.agents.facts import Fact
from datavet.agents.figures import unverified
from datavet.agents.tools.builtin import rows_text
from datavet.agents.transcript import Call, Transcript, Turn
from datavet.answering.answer import Answer, Method
from datavet.answering.explanation import evidence_for
from datavet.db.read_only import Rows
from datavet.readiness.agents.prose import subjects_among, with_shares
from datavet.research.confirmation import estimate_planned, holm_corrected_results
from datavet.research.descriptives import group_table
from datavet.research.hypotheses.planning import plan_stated
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import Columns
from datavet.research.report.prose_checks import prose_faults
from datavet.research.results import Context, HypothesisResult
from datavet.research.sealing import SplitRule
from datavet.research.team_state import TeamState

Check = Callable[[str], list[str]]
HERE = Path(__file__).parent
PENGUINS = {
    "Body Mass (g)": "body_mass",
    "Flipper Length (mm)": "flipper_length",
    "Culmen Depth (mm)": "bill_depth",
    "Culmen Length (mm)": "bill_length",
    "Sex": "sex",
    "Species": "species",
    "Clutch Completion": "full_clutch",
}


def results_of(table: pd.DataFrame, hypotheses: Sequence[Hypothesis]) -> list[HypothesisResult]:
    tests = plan_stated(hypotheses, Columns(table, None), SplitRule())
    found, rows = zip(*(estimate_planned(table, test) for test in tests), strict=True)
    groups = [group_table(part.dropna(subset=test.columns), test.test) for part, test in zip(rows, tests, strict=True)]
    return [
        result.model_copy(update={"context": Context(groups=listing)})
        for result, listing in zip(holm_corrected_results(tests, found, []), groups, strict=True)
    ]


def penguins() -> Check:
    table = pd.read_csv(HERE.parents[1] / "data" / "samples" / "penguins.csv").rename(columns=PENGUINS)
    hypotheses = [
        Hypothesis(outcome="body_mass", exposure="flipper_length", adjust_for=["species"]),
        Hypothesis(outcome="body_mass", exposure="sex", contrast=["MALE", "FEMALE"]),
        Hypothesis(outcome="full_clutch", event="Yes", exposure="bill_length"),
        Hypothesis(outcome="body_mass", exposure="bill_depth", adjust_for=["species"], direction="negative"),
    ]
    results = results_of(table, hypotheses)
    return lambda text: prose_faults(text, results, TeamState(), [str(len(table))])


def clinic_results() -> list[HypothesisResult]:
    """Return the results of a generated study of 600 patients, in which only the arm was randomised."""
    chance, rows = np.random.default_rng(11), 600
    arm, age = chance.choice(["coaching", "leaflet"], rows), chance.normal(58, 11, rows).round()
    steps = (7 - 0.08 * (age - 58) + chance.normal(0, 2, rows)).round(1)
    pressure = 135 + 0.5 * (age - 58) - 1.1 * (steps - 7) + chance.normal(0, 10, rows)
    table = pd.DataFrame(
        {
            "arm": arm,
            "age": age,
            "exercise": np.where(chance.random(rows) < 0.06, np.nan, steps),
            "coffee": chance.gamma(2, 1, rows).round(1),
            "blood_pressure": pressure.round(),
            "sleep": chance.normal(7, 1, rows).round(1),
            "readmitted": np.where(chance.random(rows) < np.where(arm == "coaching", 0.17, 0.32), "yes", "no"),
        }
    )
    readmitted = {"outcome": "readmitted", "event": "yes", "exposure": "arm", "contrast": ["coaching", "leaflet"]}
    hypotheses = [
        {**readmitted, "randomised": True},
        {"outcome": "blood_pressure", "exposure": "exercise", "adjust_for": ["age"], "direction": "negative"},
        {"outcome": "sleep", "exposure": "coffee"},
        {"outcome": "blood_pressure", "exposure": "exercise", "adjust_for": ["age"], "where": "age >= 60"}
        | {"sensitivity": True},
    ]
    return results_of(table, [Hypothesis.model_validate(stated) for stated in hypotheses])


def school_results() -> list[HypothesisResult]:
    """Return the results of a generated survey of 840 pupils, in which nothing was randomised."""
    chance, rows = np.random.default_rng(4), 840
    income, sector = chance.normal(50, 15, rows).round(), chance.choice(["public", "private"], rows, p=[0.7, 0.3])
    tutoring = np.clip(6 - 0.07 * income + chance.normal(0, 1.2, rows), 0, None).round(1)
    commute = chance.gamma(4, 6, rows).round()
    score = 30 + 0.6 * income + 1.5 * tutoring + 5 * (sector == "private") + chance.normal(0, 8, rows)
    table = pd.DataFrame(
        {
            "sector": sector,
            "income": np.where(chance.random(rows) < 0.05, np.nan, income),
            "tutoring": tutoring,
            "commute": commute,
            "siblings": chance.poisson(1.5, rows),
            "exam_score": score.round(),
            "absences": chance.poisson(np.exp(1.2 + 0.012 * commute)),
            "wellbeing": chance.normal(60, 10, rows).round(),
        }
    )
    hypotheses = [
        Hypothesis(outcome="exam_score", exposure="tutoring", adjust_for=["income"], direction="positive"),
        Hypothesis(outcome="exam_score", exposure="sector", contrast=["private", "public"]),
        Hypothesis(outcome="absences", exposure="commute", family="poisson", direction="negative"),
        Hypothesis(outcome="wellbeing", exposure="siblings"),
    ]
    return results_of(table, hypotheses)


def farm_results() -> list[HypothesisResult]:
    """Return the results of a generated trial on 360 plots, in which only the fertiliser was randomised."""
    chance, rows = np.random.default_rng(8), 360
    fertiliser, rainfall = chance.choice(["compost", "mineral"], rows), chance.normal(620, 90, rows).round()
    humidity = (40 + 0.04 * rainfall + chance.normal(0, 6, rows)).round()
    harvest = 20 + 0.03 * rainfall + 3.5 * (fertiliser == "mineral") + chance.normal(0, 6, rows)
    table = pd.DataFrame(
        {
            "fertiliser": fertiliser,
            "rainfall": np.where(chance.random(rows) < 0.08, np.nan, rainfall),
            "humidity": humidity,
            "altitude": chance.uniform(100, 900, rows).round(),
            "hedges": chance.poisson(3, rows),
            "harvest": harvest.round(1),
            "blight": np.where(chance.logistic(size=rows) < 0.09 * (humidity - 75), "yes", "no"),
            "pollinators": chance.normal(30, 7, rows).round(),
        }
    )
    hypotheses = [
        Hypothesis(outcome="harvest", exposure="fertiliser", contrast=["mineral", "compost"], randomised=True),
        Hypothesis(outcome="harvest", exposure="rainfall", adjust_for=["altitude"]),
        Hypothesis(outcome="blight", event="yes", exposure="humidity", adjust_for=["rainfall"]),
        Hypothesis(outcome="pollinators", exposure="hedges", direction="positive"),
    ]
    return results_of(table, hypotheses)


def support_results() -> list[HypothesisResult]:
    """Return the results of a generated trial on 720 support tickets, in which only the routing was randomised."""
    chance, rows = np.random.default_rng(21), 720
    routing, experience = chance.choice(["automatic", "manual"], rows), chance.gamma(3, 1.5, rows).round(1)
    wait = chance.gamma(5, 2.4, rows).round()
    table = pd.DataFrame(
        {
            "routing": routing,
            "experience": np.where(chance.random(rows) < 0.07, np.nan, experience),
            "wait": wait,
            "message_length": chance.gamma(4, 30, rows).round(),
            "handling_time": (48 - 1.4 * experience + chance.normal(0, 9, rows)).round(1),
            "satisfaction": (70 - 0.6 * wait + chance.normal(0, 11, rows)).round(),
            "reopened": np.where(chance.random(rows) < np.where(routing == "automatic", 0.13, 0.26), "yes", "no"),
        }
    )
    hypotheses = [
        Hypothesis(
            outcome="reopened", event="yes", exposure="routing", contrast=["automatic", "manual"], randomised=True
        ),
        Hypothesis(outcome="handling_time", exposure="experience", adjust_for=["message_length"], direction="negative"),
        Hypothesis(outcome="satisfaction", exposure="wait", direction="positive"),
        Hypothesis(outcome="satisfaction", exposure="message_length"),
    ]
    return results_of(table, hypotheses)


def dairy_results() -> list[HypothesisResult]:
    """Return the results of a generated survey of 480 cows, in Portuguese, in which nothing was randomised."""
    chance, rows = np.random.default_rng(22), 480
    breed, feed = chance.choice(["holandesa", "jersey"], rows, p=[0.62, 0.38]), chance.normal(8, 1.6, rows).round(1)
    table = pd.DataFrame(
        {
            "raca": breed,
            "racao": np.where(chance.random(rows) < 0.05, np.nan, feed),
            "idade": chance.integers(2, 10, rows),
            "leite": (12 + 1.2 * feed + 6 * (breed == "holandesa") + chance.normal(0, 4, rows)).round(1),
            "gordura": chance.normal(4, 0.5, rows).round(2),
        }
    )
    hypotheses = [
        Hypothesis(outcome="leite", exposure="raca", contrast=["holandesa", "jersey"]),
        Hypothesis(outcome="leite", exposure="racao", adjust_for=["raca"]),
        Hypothesis(outcome="gordura", exposure="idade"),
    ]
    return results_of(table, hypotheses)


def study(results: Callable[[], list[HypothesisResult]], rows: int) -> Check:
    found = results()
    return lambda text: prose_faults(text, found, TeamState(), [str(rows)])


def _case(name: str) -> tuple[dict[str, Any], Transcript]:
    """Return a file's content, and the transcript of an agent that was shown its first message and its queries."""
    case = yaml.safe_load((HERE / f"{name}_shown.yaml").read_text(encoding="utf-8"))
    calls = tuple(
        Call(id="", name="query", arguments={"sql": sql}, observation=rows_text(Rows(header, rows)), ok=True)
        for sql, (header, *rows) in case.get("queries", {}).items()
    )
    briefing, turns = case.get("briefing", ""), (Turn(calls=calls), Turn())
    return case, Transcript(agent="", model="", protocol="tools", system="", briefing=briefing, turns=turns)


def readiness(name: str) -> Check:
    case, transcript = _case(name)
    subjects = subjects_among(case["columns"], case["target"])
    evidence = evidence_of(transcript, subjects, facts=[Fact(case["rows"]), Fact(len(case["columns"]))])
    facts = with_shares(evidence.facts, (case["rows"], case["training_rows"]))
    return lambda text: [figure.text for figure in unverified(text, facts, subjects)]


def answer(name: str) -> Check:
    case, transcript = _case(name)
    columns, *rows = case["answer"]
    given = Answer(columns=columns, rows=rows, source="sql", code=case["sql"], method=Method(explanation="Any."))
    return evidence_for(given, transcript, case["question"]).faults


CASES: dict[str, Callable[[], Check]] = {
    "penguins": penguins,
    "clinic": partial(study, clinic_results, 600),
    "school": partial(study, school_results, 840),
    "farm": partial(study, farm_results, 360),
    "support": partial(study, support_results, 720),
    "dairy": partial(study, dairy_results, 480),
    **{name: partial(readiness, name) for name in ("customers", "deliveries", "flats", "loans", "bookings", "cars")},
    **{name: partial(answer, name) for name in ("energy", "regions", "queues")},
}
