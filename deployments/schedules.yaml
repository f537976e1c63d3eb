# Examples, switched off, that `datavet serve` gives a deployment when it first creates it.
# Edit their parameters and switch them on in the Prefect UI.
apply:
  - slug: nightly-drift-check
    active: false
    schedule: {cron: "0 2 * * *", timezone: UTC}
    parameters: {readiness_dir: artifacts/recipe, file: data/incoming.csv}
rerun:
  - slug: daily-answer
    active: false
    schedule: {cron: "0 6 * * *", timezone: UTC}
    parameters: {ask_dir: artifacts/answer, out: artifacts/daily-answer}
benchmark:
  - slug: weekly-benchmark
    active: false
    schedule: {cron: "0 3 * * 1", timezone: UTC}
    parameters: {dataset_dir: data/public}
