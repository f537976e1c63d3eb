"""False alarms in clean tables."""

from collections.abc import Iterator

from cases import Case, clean_tables
from runs import Runs

from scorers.base import Scorer


class FalseAlarms(Scorer):
    """The findings in six clean tables: four of scikit-learn's, and two that it generates."""

    cases = staticmethod(clean_tables)

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        findings = runs.unasked.findings
        yield f"{len(findings)} findings"
        for finding in findings:
            yield f"{finding['key']} ({finding['severity']})"
