"""Rules that the evaluator proposes for the contract. None joins it without the user's word."""

from datavet.db.expressions import parse_expression
from datavet.db.frame import Frame
from datavet.errors import InputError, Refusal
from datavet.readiness.agents.inspection import EvaluatorToolContext
from datavet.readiness.agents.statements import RuleProposal
from datavet.readiness.findings import MOST_LISTED_ROWS, Finding, by_share
from datavet.readiness.rules.relations.rows import ListedRows
from datavet.recipes.user_rules import Condition, Unique
from datavet.recipes.user_rules_file import typed_rule
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _

MOST_BREAKING = 0.1
"""What more of the rows break is no rule of this table."""


def proposed_finding(context: EvaluatorToolContext, proposal: RuleProposal, clean: Frame) -> Finding:
    """Return an offer to add the rule, or a finding on the few rows that break it."""
    try:
        rule = typed_rule(proposal.rule)
        if isinstance(rule, Condition):
            parse_expression(rule.sql)
        elif not isinstance(rule, Unique):
            raise Refusal("Propose a condition on one row, or `unique: [a, b]`.")
        columns = rule.columns_in(clean, context.split.target.time)
        origins = [clean.columns[name].origin for name in columns]
        if isinstance(rule, Condition) and (hidden := context.view.personal.intersection(origins)):
            raise Refusal(f"The cells of {min(map(str, hidden))!r} are masked, so a condition cannot read them.")
        breach = rule.breach(clean, columns)
    except InputError as error:
        raise Refusal(str(error)) from None
    if not (column := next((origin for origin in origins if origin in context.table.columns), None)):
        raise Refusal("A rule must name a column of the file.")
    rows = clean.count()
    if not breach:
        return Finding(
            kind="proposed_rule",
            column=column,
            severity="low",
            evidence=_("`{rule}` holds in all {rows}.", rule=rule, rows=counted(rows, "row")),
            advice=_("Make it one of your rules, so that a later file fails if it breaks it."),
            review=proposal.reason,
            suffix=rule.suffix,
            incidental=True,
            fixed_on_reading=True,
            proposed_rule=rule,
        )
    if breach.count > MOST_BREAKING * rows:
        raise Refusal(f"{breach.count:,} of {rows:,} rows break it, so it is no rule of this table.")
    listed = ListedRows(tuple(sorted(context.split.positions(clean.db, breach.lines[:MOST_LISTED_ROWS]).values())))
    evidence = _(
        "`{rule}` does not hold in {count} of {rows}.",
        rule=rule,
        count=numeral(breach.count),
        rows=counted(rows, "row"),
    )
    return Finding(
        kind="broken_rule",
        column=column,
        severity=by_share(breach.count, rows, medium=0.01),
        evidence=f"{evidence} {listed.sentence}",
        advice=_("Check it at the source."),
        review=proposal.reason,
        rows=listed.positions,
        count=breach.count,
        suffix=rule.suffix,
    )
