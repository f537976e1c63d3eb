import json
import pickle
import warnings
from pathlib import Path

import great_expectations as gx
import numpy as np
import pandas as pd
import pytest

import datavet
from tests.support.commands import datavet as run_datavet
from tests.support.shops import orders

FIRST, JULY = orders("2020-01-01", 24), orders("2022-07-01", 1, seed=1)
EVERY_TENTH = JULY.index % 10 == 0


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return datavet.vet(FIRST, "margin", time="ordered").save(tmp_path_factory.mktemp("contract") / "run")


@pytest.fixture(scope="module")
def recipe(folder):
    return datavet.load_recipe(folder)


def raised(report):
    return {alarm.key: alarm.level for alarm in report.alarms if alarm.level != "note"}


def changed(column, values, rows=True):
    return JULY.assign(**{column: JULY[column].mask(np.full(len(JULY), True) & rows, values)})


FAULTS = {
    "gaps:sales": changed("sales", None, EVERY_TENTH),
    "gaps:ordered": changed("ordered", pd.NaT),
    "negative:sales": changed("sales", -JULY["sales"], JULY.index == 7),
    "out_of_range:noise": changed("noise", 1e9, JULY.index == 7),
    "out_of_range:ordered": changed("ordered", pd.Timestamp("1970-01-01"), EVERY_TENTH),
    "new_labels:region": changed("region", JULY["region"].str[0]),
    "scale:sales": changed("sales", JULY["sales"] * 100, JULY["region"] == "West"),
    "scale:weight": changed("weight", JULY["weight"] / 1_000, EVERY_TENTH),
    "stuck:promo": changed("promo", 0),
    "stuck:stars": changed("stars", 3),
    "stuck:noise": changed("noise", 50.0, JULY.index % 3 == 0),
    "format:noise": changed("noise", JULY["noise"].round()),
    "relation:shipped": changed("shipped", JULY["ordered"] - pd.Timedelta(days=2), JULY.index == 7),
    "relation:category": changed("category", JULY["category"].sample(frac=1, random_state=0).to_numpy()),
    "repeated_keys:order_id": changed("order_id", JULY["order_id"][0], JULY.index == 7),
    "unreadable:sales": JULY.assign(sales=JULY["sales"].astype(object).mask(JULY.index == 7, "twelve")),
}


@pytest.mark.parametrize("key", FAULTS)
def test_a_fault_breaks_the_contract_in_its_own_column_alone(recipe, key):
    report = recipe.check(FAULTS[key])
    assert (report.status, raised(report)) == ("broken", {key: "broken"})
    alarm = report.alarms[0]
    assert alarm.rows > 0
    assert alarm.examples
    assert alarm.before != alarm.after


@pytest.mark.parametrize(
    ("table", "alarms"),
    [
        (changed("sales", JULY["sales"] * 2), {"drift:sales": "drifted"}),
        (changed("region", "Islands", EVERY_TENTH), {"new_labels:region": "drifted"}),
        (JULY[JULY["region"] != "West"], {"absent_labels:region": "drifted"}),
        (
            changed("margin", JULY["margin"].to_numpy()[::-1]),
            dict.fromkeys(["score:margin", "relation:margin", "relation:sales"], "drifted"),
        ),
        (
            changed("weight", JULY["weight"].to_numpy()[::-1]),
            {"relation:weight": "drifted", "relation:length": "drifted"},
        ),
        (changed("shipped", JULY["shipped"] + pd.DateOffset(years=1), EVERY_TENTH), {"relation:shipped": "broken"}),
        (changed("stars", 4, JULY["stars"] == 5), {"absent_labels:stars": "drifted"}),
        (pd.concat([JULY, JULY]), {"repeated_rows": "broken", "repeated_keys:order_id": "broken"}),
    ],
)
def test_other_changes_get_their_level(recipe, table, alarms):
    assert raised(recipe.check(table)) == alarms


@pytest.mark.parametrize(
    "table",
    [FIRST, JULY, JULY[:1], JULY[:7], orders("2022-01-01", 1, seed=2), orders("2022-01-01", 12, seed=3, a_day=30)],
    ids=lambda table: f"{len(table)} rows",
)
def test_a_sound_file_of_any_size_is_ok(recipe, table):
    assert raised(recipe.check(table)) == {}


def test_the_calendar_a_season_a_trend_and_a_harmless_move_are_notes(recipe):
    table = changed("noise", JULY["noise"] + 10)
    report = recipe.check(table.assign(region=table["region"].mask(table.index < 2, "Islands")))
    notes = {alarm.column: alarm.evidence for alarm in report.alarms}
    assert report.status == "ok"
    assert notes.keys() >= {"month", "temperature", "fuel", "noise", "region"}
    assert "trend" in notes["fuel"]
    assert "hardly change" in notes["noise"]


def test_the_time_is_found_when_it_is_not_named():
    recipe = datavet.vet(FIRST.sample(frac=1, random_state=0), "margin").recipe
    assert raised(recipe.check(JULY)) == {}
    assert raised(recipe.check(changed("temperature", 20.5))) == {"stuck:temperature": "broken"}


def test_months_that_the_first_table_lacks_are_no_news():
    def table(start, months):
        rows = orders(start, months, seed=months)
        return rows[["ordered", "sales"]].assign(month=rows["ordered"].dt.month, year=rows["ordered"].dt.year)

    assert raised(datavet.vet(table("2020-06-01", 2)).recipe.check(table("2021-12-01", 1))) == {}


def test_new_subjects_differ_more_than_new_rows_would():
    def visits(patients, seed):
        chance = np.random.default_rng(seed)
        table = pd.DataFrame({"patient": [f"P{seed}{at:03}" for at in range(patients)]})
        table = table.assign(age=chance.integers(20, 80, patients), sex=chance.choice([*"fm"], patients))
        table = table.loc[table.index.repeat(25)].reset_index(drop=True)
        return table.assign(y=(table["age"] / 3 + chance.normal(0, 3, len(table))).round(2))

    recipe = datavet.vet(visits(80, 1), "y", group="patient").recipe
    assert [raised(recipe.check(visits(patients, 7))) for patients in (1, 5, 80)] == [{}, {}, {}]
    assert raised(recipe.check(visits(80, 7).assign(age=50))) == {"stuck:age": "broken"}


def test_a_long_tail_of_labels_is_no_drift_and_a_new_code_in_a_trend_is():
    def table(seed, start):
        chance = np.random.default_rng(seed)
        artists = [f"artist {number}" for number in chance.zipf(1.15, 2_000) % 5_000]
        prices = 130 + np.arange(start, start + 2_000) // 200 + 80 * (np.arange(2_000) % 2)
        return pd.DataFrame({"artist": artists, "price": prices + 0.5})

    recipe, later = datavet.vet(table(0, 0)).recipe, table(1, 2_000)
    assert raised(recipe.check(later.assign(price=table(1, 0)["price"]))) == {}
    assert "stuck:price" in raised(recipe.check(later.assign(price=later["price"].mask(later.index < 100, 0))))


def test_alarms_are_ranked_by_harm_and_name_their_rows(recipe):
    table = JULY.assign(**{name: JULY[name].mask(JULY.index % 2 == 1) for name in ("noise", "sales", "stars")})
    alarms = recipe.check(table).alarms[:3]
    assert [alarm.column for alarm in alarms] == ["sales", "stars", "noise"]
    assert alarms[0].harm > alarms[1].harm > alarms[2].harm
    assert (alarms[0].rows, [row.line for row in alarms[0].examples[:2]]) == (len(JULY) // 2, [2, 4])


def test_the_score_is_given_where_the_file_has_the_target(recipe):
    sound, broken = recipe.check(JULY).score, recipe.check(changed("sales", JULY["sales"] * 100)).score
    assert sound.value == pytest.approx(sound.expected, abs=0.1)
    assert broken.value < 0 < sound.expected
    assert recipe.check(JULY.drop(columns="margin")).score is None


def test_a_folder_of_parts_gets_the_verdict_of_the_whole(recipe):
    table = orders("2022-01-01", 10, seed=4, a_day=20)
    table.loc[table["region"] == "East", "sales"] *= 100
    table = pd.concat([table, table[:50]])
    table.to_csv("whole.csv", index=False)
    Path("parts").mkdir()
    for at in range(3):
        table[at * 2_100 : (at + 1) * 2_100].to_csv(f"parts/{at}.csv", index=False)
    whole, parts = (recipe.check(path) for path in ("whole.csv", "parts"))
    assert {alarm.key: alarm.rows for alarm in parts.alarms}["repeated_rows"] == 50
    assert (parts.score, parts.columns) == (whole.score, whole.columns)
    assert [(alarm.key, alarm.rows, alarm.harm) for alarm in parts.alarms] == [
        (alarm.key, alarm.rows, alarm.harm) for alarm in whole.alarms
    ]


def test_no_personal_cell_is_stored_or_shown(folder, recipe):
    table = JULY.assign(email=JULY["email"].mask(EVERY_TENTH), sales=-JULY["sales"])
    report = recipe.check(table)
    texts = [(folder / name).read_text() for name in ("recipe.json", "suite.json")]
    assert not any("example.org" in text for text in [*texts, report.html(), json.dumps(report.content())])


def test_great_expectations_agrees_on_the_suite(folder, recipe):
    context = gx.get_context(mode="ephemeral")
    suite = datavet.load_suite(folder, context)
    batches = (
        context.data_sources.add_pandas("files")
        .add_dataframe_asset("later")
        .add_batch_definition_whole_dataframe("all")
    )

    def failed(table):
        dates = {name: table[name].dt.date for name in ("ordered", "shipped")}
        results = batches.get_batch({"dataframe": table.assign(**dates)}).validate(suite).results
        return {result.expectation_config.meta["alarm"] for result in results if not result.success}

    assert failed(JULY) == set()
    table = JULY.assign(
        stars=FAULTS["gaps:sales"]["sales"] * 0 + JULY["stars"],
        **{key.partition(":")[2]: FAULTS[key][key.partition(":")[2]] for key in list(FAULTS)[2:6]},
    )
    assert failed(table) == set(raised(recipe.check(table))) == {"gaps:stars", *list(FAULTS)[2:6]}


def test_an_edited_expectation_replaces_its_alarm(folder):
    Path("run").mkdir()
    Path("run/recipe.json").write_bytes((folder / "recipe.json").read_bytes())
    suite = json.loads((folder / "suite.json").read_text())
    next(entry for entry in suite["expectations"] if entry["meta"]["alarm"] == "gaps:sales")["kwargs"]["mostly"] = 0.8
    Path("run/suite.json").write_text(json.dumps(suite))
    recipe = pickle.loads(pickle.dumps(datavet.load_recipe("run")))
    assert raised(recipe.check(FAULTS["gaps:sales"])) == {}
    assert raised(recipe.check(changed("sales", None, JULY.index % 3 == 0))) == {"expectation:sales": "broken"}


def test_transform_reads_a_known_label_in_another_case(recipe):
    shouted = changed("region", (JULY["region"] + " ").str.upper())
    with warnings.catch_warnings(action="error"):
        pd.testing.assert_frame_equal(recipe.transform(shouted), recipe.transform(JULY))
    report = recipe.check(shouted)
    assert report.status == "ok"
    assert "respelled:region" in [alarm.key for alarm in report.alarms]


def test_labels_that_the_user_keeps_apart_stay_apart():
    table = pd.DataFrame({"unit": ["mW", "MW", "kW"] * 30, "size": np.arange(90) % 7})
    recipe = datavet.vet(table, refuse="inconsistent_categories:unit").recipe
    assert recipe.transform(table[:3])["unit"].tolist() == ["mW", "MW", "kW"]


@pytest.mark.parametrize("copies", [1, 2_000])
def test_transform_warns_of_values_that_break_the_contract(recipe, copies):
    rows = pd.concat([JULY[:1]] * copies).assign(sales=-5, region="Moon", stars=None, noise=1e6)
    with pytest.warns(UserWarning, match="break the contract") as caught:
        features = recipe.transform(rows)
    assert list(features) == list(recipe.get_feature_names_out())
    for breach in ("'sales' is negative", "'region' has an unknown label", "'stars' is missing", "'noise' is far"):
        assert breach in str(caught[0].message)


def test_the_report_shows_cells_as_text_in_either_language(recipe):
    table = changed("region", "<script>x</script>", JULY.index % 3 == 0)
    assert "&amp;lt;script" in recipe.check(table)._repr_html_()
    page = recipe.check(table, language="pt-BR").html()
    assert "Rótulos novos" in page
    assert "<script" not in page


def test_a_recipe_without_a_contract_says_so():
    with pytest.raises(datavet.InputError, match="no contract"):
        datavet.Preparer().fit(JULY[["sales", "region"]]).recipe_.check(JULY)


def test_the_command_exits_by_the_status_and_writes_only_its_report(folder):
    changed("sales", JULY["sales"] * 2).to_csv("later.csv", index=False)
    done = run_datavet("check", folder, "later.csv", "--json")
    alarm = (content := json.loads(done.stdout))["alarms"][0]
    assert (done.returncode, content["status"], alarm["key"]) == (1, "drifted", "drift:sales")
    assert alarm.keys() >= {"kind", "column", "level", "evidence", "rows"}
    before = set(Path().rglob("*"))
    done = run_datavet("check", folder, "later.csv", "--fail-on", "broken", "--report", "check.html")
    assert (done.returncode, set(Path().rglob("*")) - before) == (0, {Path("check.html")})
    JULY.drop(columns="sales").to_csv("later.csv", index=False)
    done = run_datavet("check", folder, "later.csv")
    assert done.returncode == 2
    assert "needs 'sales'" in done.stderr
