"""Format numbers, and what a migration must do."""

import copy
import json
import pickle
import pickletools
from pathlib import Path

import pytest
from pydantic import BaseModel

import datavet
from datavet.errors import InputError
from datavet.recipes.recipe import Recipe, read_recipe, recipe_text
from datavet.recipes.suite.expectations import for_rows, most_tolerated
from datavet.recipes.suite.suite_file import read_suite
from datavet.storage.files import read_json, write_json
from datavet.stored.formats import FORMATS, upgraded
from tests.support.release import FORMAT_1, RELEASE_0_1
from tests.support.research import loaded

RECIPES = sorted([*FORMAT_1.rglob("recipe.json"), *RELEASE_0_1.rglob("recipe.json")])


def fields_left_to_defaults(value):
    if isinstance(value, BaseModel):
        stored = [name for name, field in type(value).model_fields.items() if not field.exclude]
        yield from (f"{type(value).__name__}.{name}" for name in stored if name not in value.model_fields_set)
        value = vars(value)
    if isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from fields_left_to_defaults(item)


def test_no_recipe_depends_on_todays_defaults():
    """This fails when a step gains a field, until a migration says what old recipes meant."""
    for path in RECIPES:
        migrated = read_recipe(path)
        Path("recipe.json").write_text(recipe_text(migrated), encoding="utf-8")
        assert (written := read_recipe("recipe.json")) == migrated
        assert {*fields_left_to_defaults(migrated), *fields_left_to_defaults(written)} == set()


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("recipe", FORMAT_1 / "run/recipe.json"),
        ("suite", FORMAT_1 / "run/suite.json"),
        ("journal", RELEASE_0_1 / "waiting/review.json"),
        ("page ending", RELEASE_0_1 / "visitor/readiness/run-00001/ending.json"),
    ],
)
def test_a_migration_leaves_its_argument_as_it_was(kind, path):
    stored = loaded(path)
    assert upgraded(kind, given := copy.deepcopy(stored), path) != stored
    assert given == stored


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_of_a_later_format_is_refused(kind):
    write_json(path := Path("file.json"), {"a": 1}, kind)
    assert (loaded(path)["format"], read_json(path, kind)) == (FORMATS[kind], {"a": 1})
    path.write_text(json.dumps({"format": FORMATS[kind] + 1}))
    with pytest.raises(InputError, match="Upgrade datavet"):
        read_json(path, kind)


@pytest.mark.parametrize("damage", [{"steps": [3]}, {"columns": ["a"]}, {"steps": [{"op": "fly"}]}, {"format": 0}])
def test_a_damaged_old_recipe_is_named(damage):
    Path("recipe.json").write_text(json.dumps(loaded(FORMAT_1 / "run/recipe.json") | damage))
    with pytest.raises(InputError, match=r"^recipe\.json (is damaged|is not a valid recipe|was not written)"):
        datavet.load_recipe("recipe.json")


@pytest.fixture(params=["recipe", "preparer"])
def estimator(request):
    if request.param == "recipe":
        return datavet.load_recipe(RELEASE_0_1 / "run")
    return pickle.loads((RELEASE_0_1 / "pickles/preparer.pickle").read_bytes())


def test_a_pickle_names_no_class_of_ours_but_its_own(estimator):
    texts = [text for __, text, __ in pickletools.genops(pickle.dumps(estimator)) if isinstance(text, str)]
    assert [text for text in texts if text.startswith("datavet.")] == [type(estimator).__module__]
    [recipe] = [json.loads(text) for text in texts if text.startswith("{")]
    assert recipe.keys() == {"format", *Recipe.model_fields}


def test_a_pickle_of_a_later_format_is_refused(estimator, monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(FORMATS, "recipe", FORMATS["recipe"] + 1)
        stored = pickle.dumps(estimator)
    with pytest.raises(InputError, match="Upgrade datavet"):
        pickle.loads(stored)


@pytest.mark.parametrize("rows", [12, 400, 1_000_000])
def test_a_suite_without_allowances_gets_them_at_any_length(rows):
    path = FORMAT_1 / "run/suite.json"
    for stored, migrated in zip(loaded(path)["expectations"], read_suite(path), strict=True):
        tolerated = int(rows * (1 - for_rows(migrated, rows)["kwargs"].get("mostly", 1)))
        assert tolerated == pytest.approx(most_tolerated(rows, 1 - stored["kwargs"].get("mostly", 1)), abs=rows / 1e6)
