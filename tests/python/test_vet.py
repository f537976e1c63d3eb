"""`datavet.vet`."""

import gc
import json
import subprocess
import sys
from decimal import Decimal
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import datavet
from tests.support.readiness import AGENTS, OUTPUTS
from tests.support.tables import CUSTOMERS, Run, plain_table


@pytest.fixture(scope="module")
def customers():
    return datavet.vet(CUSTOMERS, target="churned")


def test_a_path_gives_what_the_stages_give(customers):
    run = Run(CUSTOMERS, "churned")
    assert customers.status == run.content["status"]
    found = customers.findings.to_frame().drop(columns=["rows", "where"])
    assert found.equals(pd.DataFrame(run.content["findings"])[found.columns])
    for name in ("clean", "train", "test", "changes"):
        assert getattr(customers, name).equals(pd.read_parquet(run.files[f"{name}.parquet"].path))


def test_findings_are_filtered_and_a_result_shows_itself(customers):
    [age] = customers.findings.filter(kind="disguised_missing", column=["age"])
    assert (age.key, age.state) == ("disguised_missing:age", "fixed")
    with pytest.raises(datavet.InputError, match="Did you mean 'state'"):
        customers.findings.filter(stat="open")
    assert repr(customers).startswith("Ready, with issues. ")
    assert len(repr(customers).splitlines()) <= 6
    shown = customers._repr_html_()
    assert (shown.count("<"), "<style>" in unescape(shown)) == (2, True)


def test_a_saved_result_is_a_run_folder(customers):
    folder = customers.save("churn")
    assert {each.name for each in folder.iterdir()} == OUTPUTS
    assert json.loads((folder / "run.json").read_text())["settings"]["target"] == "churned"
    rows = pd.read_csv(CUSTOMERS, dtype=str, keep_default_na=False)[:9]
    assert datavet.load_recipe(folder).transform(rows).equals(customers.recipe.transform(rows))
    with pytest.raises(datavet.InputError, match="never overwritten"):
        customers.save("churn")


def typed_frame():
    chance = np.random.default_rng(0)
    table = plain_table(200).rename(columns={"y": 7})
    table["size"] = pd.Categorical(
        chance.choice(["S", "M", "M ", "L"], 200, p=[0.3, 0.4, 0.05, 0.25]), ["S", "M", "M ", "L", "XL"], True
    )
    table["shop"] = pd.Categorical(chance.choice([10, 20, 30], 200))
    table["age"] = np.where(np.arange(200) % 20, chance.integers(18, 80, 200), 999).astype("int16")
    table["kids"] = pd.array(chance.choice([0, 1, 2, None], 200), "Int8")
    table["seen"] = pd.to_datetime(chance.integers(1.6e9, 1.7e9, 200), unit="s", utc=True).tz_convert("Asia/Tokyo")
    table["wait"] = pd.to_timedelta(chance.integers(1, 9_000, 200), "s")
    table["rate"] = chance.random(200).astype("float32")
    table["load"] = [f"{each} kg" for each in chance.integers(50, 99, 200)]
    return table.set_axis(pd.Index([f"r{at % 150}" for at in range(200)], name="row"))


def test_a_frame_keeps_its_types_labels_and_index_and_is_not_changed():
    table = typed_frame()
    result = datavet.vet(table, target=7)
    clean, untouched = result.clean, ["x", "colour", 7, "shop", "kids", "seen", "wait", "rate"]
    assert table.equals(typed_frame())
    pd.testing.assert_frame_equal(clean[untouched], table[untouched])
    assert clean["size"].dtype == pd.CategoricalDtype(["S", "M", "L", "XL"], True)
    assert (clean["age"].dtype, clean["age"].isna().sum(), clean["load"].dtype) == ("Int16", 10, float)
    both = pd.concat([result.train, result.test]).set_index("x", append=True).sort_index()
    assert list(both[7]) == list(table.set_index("x", append=True).sort_index()[7])
    assert {"shop_10", "wait"} <= set(both)
    assert len(result.recipe.transform(table)) == 200


def test_dropped_rows_leave_the_others_their_index():
    table = plain_table(100, order=[f"A-{n}" for n in range(100)])
    table = pd.concat([table[:50], table[:10], table[50:]], ignore_index=True)
    assert list(datavet.vet(table).clean.index) == [*range(50), *range(60, 110)]


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_give_the_same(convert):
    table = typed_frame().rename(columns=str).reset_index(drop=True).drop(columns=["shop", "size"])
    ours, theirs = (datavet.vet(each, target="7") for each in (table, convert(table)))
    assert theirs.train.equals(ours.train)
    assert theirs.clean["kids"].dtype == "Int8"
    assert str(theirs.clean["seen"].dt.tz) == "Asia/Tokyo"


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1, 2], {}, "not list"),
        (pl.LazyFrame({"a": [1]}), {}, "collect"),
        (plain_table()[:0], {}, "no rows"),
        (plain_table(), {"target": "yy"}, "Did you mean 'y'"),
        (plain_table(), {"target": plain_table()["y"]}, "the name of one column"),
        (plain_table(), {"target": "y", "task": "regresion"}, "Did you mean 'regression'"),
        (plain_table(), {"group": "colour"}, "Add --target"),
        (plain_table(), {"accept": "outliers:x"}, "No finding"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(datavet.InputError, match=message):
        datavet.vet(data, **options)


@pytest.mark.parametrize("target", ["y", None])
def test_a_named_model_decides(model, target):
    model.will(*AGENTS)
    folder = datavet.vet(plain_table(), target, model="scripted").save("out")
    assert set(json.loads((folder / "findings.json").read_text())["decided_by"].values()) == {"scripted"}
    assert (folder / "evaluator_agent.json").exists()


def test_no_copy_of_the_data_outlives_the_result(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    result = datavet.vet(plain_table(), "y")
    assert result.status == "ready"
    assert list(tmp_path.rglob("*.parquet"))
    del result
    gc.collect()
    assert not list(tmp_path.rglob("*.parquet"))


def test_the_manuals_examples_run_without_prefect():
    root = CUSTOMERS.parents[2]
    Path("data").symlink_to(root / "data")
    pages = "".join((root / each).read_text() for each in ("README.md", "docs/python.md"))
    code = [each.partition("```")[0] for each in pages.split("```python\n")[1:]]
    ending = "import sys; assert 'prefect' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", "\n".join([*code, ending])], capture_output=True, text=True)
    assert (len(code) > 3, done.returncode) == (True, 0), done.stderr


def test_infinities_long_decimals_bytes_and_categories_of_floats():
    table = plain_table(200).assign(
        x=lambda t: t["x"].mask(t.index < 4, np.inf),
        account=[Decimal(10**18 + 7 * each) for each in range(200)],
        shape=[b"\xbb\xff", b"\x00"] * 100,
        shop=pd.Categorical([1.0, 2.0, 3.0, 3.0] * 50),
    )
    result = datavet.vet(table, "y")
    assert (np.isinf(result.clean["x"]).sum(), result.clean["shape"][0]) == (4, b"\xbb\xff")
    assert pd.read_parquet(result.save("out") / "clean.parquet")["account"].nunique() == 200
    assert list(result.recipe.transform(table)["shop_3"][:4]) == [0, 0, 1, 1]
