"""`--fail-on`: failing a finished run for its open findings, as a step of CI does."""

from collections.abc import Sequence
from typing import get_args

from datavet.errors import DatavetError
from datavet.readiness.findings import Severity
from datavet.readiness.report.verdict import JudgedFinding
from datavet.text.formatting import listed
from datavet.text.translation import _


def failure_of(findings: Sequence[JudgedFinding], fail_on: Severity | None) -> DatavetError | None:
    """Return the error for open findings of this severity or above, or None. It quotes no cell."""
    severities = get_args(Severity)
    grave = severities[: severities.index(fail_on) + 1] if fail_on else ()
    if not (keys := [judged.finding.key for judged in findings if judged.is_open and judged.finding.severity in grave]):
        return None
    return DatavetError(
        _(
            "The run fails because of {option}. Still open: {keys}.",
            option=f"--fail-on {fail_on}",
            keys=listed(keys, 20),
        )
    )
