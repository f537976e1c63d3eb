"""Findings of one kind over many columns."""

import re

from datavet.python.findings import findings_from
from datavet.readiness.report.groups import grouped
from tests.support.tables import Run, plain_table


def test_a_group_stands_where_its_first_finding_stood():
    found = [("gap", "a"), ("leak", "a"), ("gap", "b"), ("leak", "b"), ("gap", None), ("gap", "c")]
    groups = grouped(found, lambda finding: finding[0], lambda finding: finding[1])
    assert groups == [[("gap", "a"), ("gap", "b"), ("gap", "c")], [("leak", "a")], [("leak", "b")], [("gap", None)]]


def test_the_report_and_the_notebook_show_one_and_keep_every_key():
    names = ["a", "b", "c", "<i>d", "e"]
    jobs = ["cook", "nurse", "clerk", "pilot", "judge", "baker"]
    table = plain_table(**{name: [*jobs[:size], "unknown"] for size, name in enumerate(names, 2)})
    run = Run(table, target=None, accept=["disguised_missing:e"])
    page, findings = run.report.files["report.html"].text(), findings_from(run.content["findings"])
    assert [title for title in re.findall("<h3>(.*)</h3>", page) if "Disguised" in title] == [
        "Disguised missing values in 4 columns",
        "Disguised missing values in <code>e</code>",
    ]
    offers = findings.filter(state="open")
    assert sorted(finding.column for finding in offers) == sorted(names[:4])
    assert offers._repr_html_().count("<tr>") == 2
    for shown in (page, offers._repr_html_()):
        assert "<i>d" not in shown
        assert all(f"disguised_missing:{name}" in shown for name in ("a", "b", "c", "&lt;i&gt;d"))
