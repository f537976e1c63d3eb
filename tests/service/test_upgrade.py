"""Runs that were waiting under an earlier release go on, and ask again if their choices have changed."""

import json
import shutil

import pytest

from datavet.settings import cache_folder, private_folder
from tests.support.commands import datavet, until
from tests.support.release import FORMAT_1, RELEASE_0_1
from tests.support.research import loaded
from tests.support.service import api, reaches, serving, start, state_of
from tests.support.tables import parquet


def waiting(release, name, flow, **parameters):
    """Return the id of a new run that has the stored one's journal, and its question on the server."""
    shutil.copy(FORMAT_1 / parameters["file"], ".")
    run_id, question = start(flow, **parameters), loaded(release / f"waiting/{name}_question.json")
    shutil.copy(release / f"waiting/{name}.json", private_folder("waiting") / f"{run_id}.json")
    api("POST", f"flow_runs/{run_id}/input", key=f"question-{question['subject']}-1-1", value=json.dumps(question))
    return run_id


def asked(run_id):
    """Return the key of the question at which the run stops, and its choices."""
    key = reaches(run_id, "Suspended")["state_details"]["pause_key"]
    [run] = [run for run in json.loads(datavet("pending", "--json").stdout)["runs"] if run["id"] == run_id]
    return key, [choice["text"] for choice in run["choices"]]


def decide(run_id, *answer):
    before = state_of(run_id)["id"]
    assert datavet("decide", run_id, *answer).returncode == 0
    until(lambda: state_of(run_id)["id"] != before)


@pytest.mark.parametrize("release", [RELEASE_0_1, FORMAT_1], ids=lambda release: release.name)
def test_a_review_is_worked_out_again_and_a_study_keeps_its_hypotheses_and_rows(release):
    api("GET", "health")
    with serving():
        pass
    review = waiting(release, "review", "readiness", file="parcels.csv", target="arrival", review=True)
    study = waiting(release, "research", "research", file="garden.csv", outcome="height")
    with serving():
        key, choices = asked(review)
        has_changed = choices != loaded(release / "waiting/review_question.json")["choices"]
        assert key == ("steps-1-2" if has_changed else "steps-1-1")
        [number] = [number for number, text in enumerate(choices, 1) if text.startswith("stops: Treat 999")]
        decide(review, "approve", "--except", number)
        assert asked(study) == ("hypotheses-1-1", loaded(release / "waiting/research_question.json")["choices"])
        decide(study, "approve", 1, 2)
        reaches(review, "Completed")
        reaches(study, "Completed")

    assert parquet("reviewed/clean.parquet")["stops"].max() == 999
    assert_same_results(release)


def test_a_study_that_waited_at_its_report_keeps_its_results():
    api("GET", "health")
    with serving():
        pass
    study = waiting(RELEASE_0_1, "report", "research", file="garden.csv", outcome="height", review_report=True)
    shutil.copy(*RELEASE_0_1.glob("waiting/*.parquet"), cache_folder("files"))
    with serving():
        # The new run has no answer to the first question on the server, as the stored one had.
        asked(study)
        decide(study, "approve", 1, 2)
        assert asked(study) == ("report-1-1", [])
        decide(study, "approve")
        reaches(study, "Completed")
    assert_same_results(RELEASE_0_1)


def assert_same_results(release):
    ours, theirs = (loaded(path)["results"] for path in ("studied/results.json", release / "resumed/results.json"))
    assert [(result["n"], result["verdict"]) for result in ours] == [(old["n"], old["verdict"]) for old in theirs]
    assert [result["estimate"] for result in ours] == pytest.approx([old["estimate"] for old in theirs])
