from tests.support.agents import configured
from tests.support.commands import datavet
from tests.support.scripted import Fails, says


def test_doctor_makes_one_call_with_room_to_think(model):
    model.will(says("Ready."))
    done = datavet("doctor", "--model", "scripted")
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["ok", subject] for subject in ("config", "Prefect", "sandbox", "model")
    ]
    assert (done.returncode, [request["max_tokens"] for request in model.requests]) == (0, [8_000])


def test_doctor_reports_every_fault_with_its_fix(model):
    configured("agents/evaluator_agent/config.yaml", "skills: [leak]")
    model.will(Fails(401))
    done = datavet("doctor", "--model", "scripted")
    assert done.returncode == 2
    assert all(fix in done.stdout for fix in ("Did you mean 'leakage'", "Check OPENAI_API_KEY", "ok   sandbox"))


def test_doctor_reports_an_outage_without_advice_to_resume_a_run(model):
    model.otherwise = Fails(429, "slow down", headers={"Retry-After": "600"})
    done = datavet("doctor", "--model", "scripted")
    assert (done.returncode, "slow down" in done.stdout, "Run again" in done.stdout) == (2, True, False)
