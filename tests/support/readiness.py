"""What a readiness run writes, and the shortest replies that see its agents through."""

from tests.support.scripted import call

OUTPUTS = {
    "findings.json",
    "clean.parquet",
    "clean.csv",
    "changes.parquet",
    "choices.yaml",
    "train.parquet",
    "test.parquet",
    "recipe.json",
    "suite.json",
    "validation.json",
    "report.html",
    "run.json",
}
AGENTS = (call("submit_evaluation", summary="Fine."), call("accept_suggestions"), call("finish", summary="Done."))
