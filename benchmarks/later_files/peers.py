"""Evidently's drift report and pandera's inferred schema, with their defaults. Any Python that has them can run this.

python peers.py JOBS.json              prints the columns that each names in each later file
python peers.py FIRST.csv LATER.csv    only runs Evidently, to be timed
"""

import json
import os
import sys
import warnings
from pathlib import Path

os.environ |= {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1"}
warnings.simplefilter("ignore")

import pandas as pd  # noqa: E402


def by_evidently(first: pd.DataFrame, later: pd.DataFrame) -> list[str]:
    from evidently import Report
    from evidently.presets import DataDriftPreset

    try:
        result = Report([DataDriftPreset()], include_tests=True).run(later, first).dict()
    except Exception as error:
        # It refuses an empty column, or text among numbers. That counts if it names the column.
        return [name for name in first if repr(name) in str(error)] or ["(error)"]
    failed = (test["metric_config"]["params"] for test in result["tests"] if test["status"] == "FAIL")
    return [params.get("column", "(dataset)") for params in failed]


def by_pandera(first: pd.DataFrame, later: pd.DataFrame) -> list[str]:
    import pandera.pandas as pa

    try:
        pa.infer_schema(first).validate(later, lazy=True)
    except pa.errors.SchemaErrors as errors:
        cases = errors.failure_cases
        return sorted(set(cases["column"][cases["schema_context"] == "Column"].dropna()))
    return []


def main() -> None:
    if len(sys.argv) == 3:
        print(by_evidently(pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])))
        return
    jobs = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    found: dict[str, dict[str, list[str]]] = {"Evidently": {}, "pandera": {}}
    for job in jobs:
        first = pd.read_csv(job["first"], usecols=job["columns"])
        for path in job["later"]:
            later = pd.read_csv(path, usecols=job["columns"])
            found["Evidently"][path], found["pandera"][path] = by_evidently(first, later), by_pandera(first, later)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
