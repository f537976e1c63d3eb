"""The user's own rules: reading them, finding the rows that break them, and keeping them."""

from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest

import datavet
from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.errors import InputError
from datavet.readiness.choices.file import choices_text, read_choices
from datavet.recipes.apply import judge_parts, prepare
from datavet.recipes.check import check_table
from datavet.recipes.recipe import read_recipe
from datavet.recipes.steps import Rename
from datavet.recipes.user_rules_file import read_user_rules, typed_rule
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from tests.support.tables import Run, in_one_database, plain_table, saved

ORDERS = """SELECT i + 2 AS __line, i // 2 AS id, i % 2 AS line, i AS "Order Day", if(i = 7, NULL, i + 1) AS shipped,
    if(i = 4, 'x', i::VARCHAR) AS code, current_date - 40 - i::INTEGER AS day FROM range(10) t(i)"""


@in_one_database()
def lines_breaking(text):
    with database() as db:
        db.run(f"CREATE TABLE orders AS {ORDERS}")
        frame, [rule] = frame_of(db, "orders"), read_user_rules(saved(f"rules:\n  - {text}", "choices.yaml")).rules
        breach = rule.breach(frame, rule.columns_in(frame, None))
        return breach and list(breach.lines)


@pytest.mark.parametrize(
    ("rule", "lines"),
    [
        ('shipped > "order day"', None),
        ('("Order Day" < 8)', [10, 11]),
        ("shipped < 7 -- a null passes", [8, 10, 11]),
        ("shipped IS NOT NULL;", [9]),
        ("code::INTEGER < 9", [6, 11]),
        ("day <= current_date", None),
        ("code NOT IN ('x', NULL)", [6]),
        ("shipped IS DISTINCT FROM NULL", [9]),
        ("{unique: [id, line]}", None),
        ("unique: shipped", None),
        ("{unique: [ID]}", list(range(2, 12))),
        ("{rows: {min: 10, max: 10}}", None),
        ("{rows: {min: 11}}", []),
        ("{rows: {max: 9}}", []),
        ("{fresh: 6w}", None),
        ("{fresh: 35d, column: day}", []),
    ],
)
def test_a_rule_finds_the_rows_that_break_it(rule, lines):
    assert lines_breaking(rule) == lines


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("shiped > 1", "Did you mean 'shipped'"),
        ("shipped >", "no SQL condition"),
        ("shipped > 1; DROP TABLE orders", "one expression"),
        ("shipped > 1 FROM orders", "one expression"),
        ("shipped > 1, id > 1", "one expression"),
        ("shipped > 1) OR (true", "no SQL condition"),
        ("id IN (SELECT 1 FROM read_csv('choices.yaml'))", "no query"),
        ("id > lag(id) OVER ()", "no query"),
        ("sum(id) > 1", "cannot call sum"),
        ("random() < id", "cannot call random"),
        ("json_serialize_plan(code) <> 'x'", "cannot call json"),
        ("shipped + 1", "true or false"),
        ("shipped <> NULL", "never false"),
        ("code IN ('1', NULL)", "never false"),
        ("! (shipped > 1)", "Write `NOT`"),
        ("{unique: [id], unique: [shipped]}", "given twice"),
        ("(code || 'x')::INTEGER > 0", r"in any row, since [a-z ]+\. It reads"),
        ("{uniq: id}", r"`\{unique: \[id\]\}`"),
        ("('shipped' > 'id')", "names no column"),
        ("code > shipped", r"'code' \(text\)"),
        ("day > 'soon'", r"'day' \(date\)"),
        ('"Order Day" > 1', "in parentheses"),
        ("{unique: [idd]}", "Did you mean 'id'"),
        ("{uniq: [id]}", "A rule is a condition"),
        ("{rows: {min: many}}", "A rule is a condition"),
        ("{rows: {min: 5, max: 4}}", "above"),
        ("{fresh: soon}", "A span is in"),
        ("{fresh: 3d, column: id}", "no dates in 'id'"),
    ],
)
def test_a_wrong_rule_is_named_with_its_line(rule, cause):
    with pytest.raises(InputError, match=f"choices.yaml.* line 2.*{cause}"):
        lines_breaking(rule)


def test_a_placeholder_in_the_far_future_makes_no_table_fresh():
    with database() as db:
        db.run(f"CREATE TABLE orders AS SELECT __line, if(id = 3, DATE '9999-12-31', day) AS day FROM ({ORDERS})")
        assert typed_rule("fresh: 35d").breach(frame_of(db, "orders"), ["day"])


def test_a_mistyped_section_is_not_passed_over():
    with pytest.raises(InputError, match=r"line 2.*Did you mean 'rules'"):
        read_user_rules(saved("format: 2\nrule:\n  - x > 1", "choices.yaml"))


def test_what_is_written_reads_back_the_same():
    text = """rules: ['"a: b" <> ''#''', "x > 1\\nAND y", {unique: ['no', 'a, b']},
  {rows: {min: 0}}, {fresh: 2h, column: t}]
ignore: [drift: price, "drift:a #b"]
rename: {'No': '007', 'a: b': c}"""
    choices = read_choices(saved(text, "choices.yaml"))
    assert (len(choices.user.rules), choices.user.ignore) == (5, ("drift:price", "drift:a #b"))
    assert read_choices(saved(choices_text(choices, (), (), ()), "again.yaml")) == choices


def test_a_typed_rule_needs_no_quotes_or_braces():
    rules = map(typed_rule, ['"Order Day" > 1', "unique: [id]", "{fresh: 3d}", "rows::INTEGER > 1"])
    assert [rule.kind for rule in rules] == ["condition", "unique", "fresh", "condition"]


def test_a_rule_that_the_first_table_breaks_is_an_open_finding_about_the_repaired_values():
    table = plain_table(weight=["2 kg", "500 g", "1 kg", "3 kg"])
    table.loc[5, "weight"] = "4000 g"
    run = Run(table, choices="rules: [weight <= 3, x > 0, {rows: {min: 401}}]")
    assert {key: states for key, states in run.states.items() if "broken_rule" in key} == {
        "broken_rule:weight": {"open"},
        "broken_rule": {"open"},
    }
    assert (run.finding("broken_rule", "weight").count, run.finding("broken_rule", "weight").severity) == (1, "high")
    assert run.finding("broken_rule", "weight").rows == (5,)


def test_the_rules_survive_retraining_on_a_renamed_header_and_a_run_folder_has_the_last_word():
    table = plain_table(60, day=[str(date.today() - timedelta(days)) for days in range(60)])
    choices = saved("rules: [x > 0, {fresh: 3d}]\nignore: ['drift:x']\nrename: {Size: x}", "choices.yaml")
    first = datavet.vet(table, choices=choices, out="first")
    later = table.rename(columns={"x": "size"})
    pd.testing.assert_frame_equal(first.recipe.transform(later), first.recipe.transform(table))
    second = datavet.vet(later, choices="first/choices.yaml")
    assert (second.recipe.recipe.user, list(second.clean)) == (read_choices(choices).user, list(table))
    edited = Path("first/choices.yaml")
    edited.write_text(edited.read_text().replace("- x > 0", "- x > 5"))
    assert [str(rule) for rule in read_recipe("first").user.rules] == ["x > 5", "fresh: 3d"]
    assert read_recipe(Path("first/recipe.json").rename("alone.json")).user == read_choices(choices).user


def test_fail_on_raises_for_an_open_finding_of_that_severity_or_above():
    table, choices = plain_table(60), saved("rules: [x > 50]", "choices.yaml")
    with pytest.raises(datavet.DatavetError, match="Still open: broken_rule:x"):
        datavet.vet(table, choices=choices, fail_on="medium", out="run")
    assert Path("run/findings.json").is_file()
    assert datavet.vet(table, choices=choices, refuse="broken_rule:x", fail_on="low").status == "ready"


def test_a_later_file_is_held_to_the_rules_under_its_other_header_unless_the_alarm_is_ignored():
    run = Run(plain_table(), choices="rules: [x < 100, y <> 'maybe']\nrename: {size: x}")
    later = plain_table(seed=1).rename(columns={"x": "size"}).drop(columns="y")
    later.loc[3, "size"] = 100
    recipe, source = run.contracted.recipe(), read_input(saved(later), ReadOptions())
    report = check_table(recipe, None, source, ReadOptions(), {})
    assert [(alarm.key, alarm.level, [row.line for row in alarm.examples]) for alarm in report.alarms] == [
        ("rule:x", "broken", [5]),
        ("unchecked_rule:y", "note", []),
    ]
    ignoring = recipe.model_copy(update={"user": recipe.user.model_copy(update={"ignore": ("rule:x",)})})
    assert check_table(ignoring, None, source, ReadOptions(), {}).status == "ok"


def test_a_rule_follows_a_column_that_a_step_renames():
    recipe = Run(plain_table(60), None, choices="rules: [x > 0]").prepared.recipe()
    changes = {"steps": (Rename(column="x", name="size"),), "features": ("size",), "contract": None}
    later = read_input(saved(plain_table(4).assign(x=[1, 2, -3, 4])), ReadOptions())
    recipe = recipe.model_copy(update=changes)
    [alarm] = judge_parts(recipe, [], [prepare(recipe, [], later, ReadOptions(), {})]).report.alarms
    assert (alarm.key, alarm.rows) == ("rule:size", 1)
