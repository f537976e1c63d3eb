"""Features of prose, places, parts, scales and codes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from datavet.db.column_view import ColumnView
from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.errors import InputError
from datavet.meaning.codes import acting_as_labels
from datavet.meaning.coordinates import coordinate_pairs
from datavet.meaning.parts import separated_parts
from datavet.meaning.roles import identifier, numbers_labels
from datavet.recipes.estimator import RecipeTransformer
from datavet.recipes.export import export_sql
from datavet.recipes.features import refit
from datavet.recipes.steps import Encode, EncodeText, Neighbourhood
from datavet.recipes.steps.base import NO_GOAL, Goal
from datavet.recipes.steps.terms import term_counts, terms_of
from tests.support.tables import Run, plain_table

LATIN, HAN, THAI = "abcdefghilmnoprstu", "".join(map(chr, range(0x4E00, 0x5000))), "กขคงจชดตทนบปพมยรลวสห"


@pytest.fixture
def frame_with():
    """Makes a frame whose last quarter is the test rows."""
    with database() as db:

        def make(**columns):
            table = pd.DataFrame(columns)
            lines = np.arange(len(table))
            hidden = {"__line": lines, "__unit": lines, "__part": np.where(lines < 0.75 * len(lines), "train", "test")}
            db.connection.register("given", table.assign(**hidden))
            db.run("CREATE OR REPLACE TABLE made AS FROM given")
            return frame_of(db, "made")

        yield make


def features_of(frame, step, task):
    rows = refit(frame, [step], Goal("y", task))[0].to_pandas(hidden=True).sort_values("__line")
    return (rows[rows["__part"] == part].filter(regex="^[^_]") for part in ("train", "test"))


def reviews(rows, letters=LATIN, size=7, joiner=" "):
    """Texts of twelve words, and a target that 100 of the 400 words carry."""
    chance = np.random.default_rng(0)
    words = np.array(["".join(chance.choice(list(letters), size)) for __ in range(400)])
    weights, chosen = np.r_[[1] * 50, [-1] * 50, [0] * 300], chance.integers(0, 400, (rows, 12))
    return list(map(joiner.join, words[chosen])), (weights[chosen].sum(axis=1) + chance.normal(0, 0.7, rows) > 0) * 1


@pytest.mark.parametrize(("letters", "size", "joiner"), [(LATIN, 7, " "), (HAN, 2, ""), (THAI, 5, "")], ids=range(3))
def test_prose_predicts_about_as_well_as_tf_idf_on_its_true_words(frame_with, letters, size, joiner):
    texts, y = reviews(2000, letters, size, joiner)
    train, test = features_of(frame_with(text=texts, y=y), EncodeText(column="text"), "classification")
    ours = LogisticRegression().fit(train.drop(columns="y"), train["y"]).decision_function(test.drop(columns="y"))
    words = TfidfVectorizer(analyzer=str.split).fit_transform(reviews(2000, letters, size)[0])
    theirs = LogisticRegression().fit(words[:1500], y[:1500]).decision_function(words[1500:])
    assert roc_auc_score(y[1500:], ours) > roc_auc_score(y[1500:], theirs) - (0.02 if joiner else 0.05)
    on_training_rows, on_test_rows = (roc_auc_score(rows["y"], rows["text_words_rate_1"]) for rows in (train, test))
    assert on_training_rows < on_test_rows + 0.02


def test_no_training_row_sees_its_own_target(frame_with):
    chance = np.random.default_rng(0)
    north, east = chance.uniform(40, 41, (2, 600))
    texts, y = reviews(600)
    y = y + np.sin(8 * north) / 2
    steps = {"text_words_mean_target": EncodeText(column="text")}
    steps["lat_near_mean_target"] = Neighbourhood(latitude="lat", longitude="lon")
    for name, step in steps.items():
        columns = {"text": texts} if "text" in name else {"lat": north, "lon": east}
        before, after = (
            next(features_of(frame_with(**columns, y=np.r_[first, y[1:]]), step, "regression"))[name]
            for first in (0, 3)
        )
        assert abs(after[0] - before[0]) < 0.02
        assert (after - before).abs().max() > 0.06


def test_contacts_are_no_terms_and_marks_stay_in_their_words():
    assert terms_of("Call +1 (415) 555-0134 or ann.lee@example.org!") == ["call", "or", "!", "call or", "or !"]
    assert terms_of("हिन्दी")[0] == "हिन्दी"


def test_a_remark_with_a_contact_is_no_stored_label(frame_with):
    frame = frame_with(note=["call me on +44 20 7946 0958", "write to ann@example.org", "order 1234567"] * 4)
    fitted = Encode(column="note").fit(frame.training(), NO_GOAL).fitted
    assert (fitted.labels, fitted.has_rare) == (("order 1234567",), True)


def test_the_buckets_of_stored_recipes_stay_as_they_are():
    assert term_counts(["Lovely 好"], {}).indices.tolist() == [781052, 874863, 875656]


@pytest.mark.parametrize("texts", [[None] * 8, ["a", "b", "c", "d"] * 2, ["a b", "a c", "", None] * 2])
def test_prose_with_nothing_to_learn_gives_finite_features(frame_with, texts):
    frame = frame_with(text=pd.array(texts, "string"), y=range(8))
    assert all(np.isfinite(rows).all(axis=None) for rows in features_of(frame, EncodeText(column="text"), "regression"))


@pytest.fixture(scope="module")
def homes():
    chance, rows = np.random.default_rng(1), 500
    (texts, praise), (north, east) = reviews(rows, HAN, 2, ""), chance.uniform(0, 1, (2, rows))
    deck, store = chance.choice(list("ABC"), rows), chance.integers(1, 16, rows)
    place = np.sin(7 * north) * np.cos(7 * east)
    return pd.DataFrame(
        {
            "review": [f"{text} zelda@example.org" if at % 9 else None for at, text in enumerate(texts)],
            "pickup_lat": (40 + north).round(5),
            "pickup_lng": (east - 74).round(5),
            "cabin": [f"{own}/{chance.integers(9000)}/{chance.choice(list('PS'))}" for own in deck],
            "age": chance.choice(["<18", "18-24", "25-64", "65+", "Prefer not to say"], rows),
            "grade": chance.choice(["Ex", "Gd", "TA"], rows),
            "loja": store,
            "y": 2 * praise + 2 * place + (deck == "B") + chance.normal(0, 1, 16)[store],
        }
    )


def test_a_run_makes_every_sort_of_feature_and_its_recipe_repeats_them(homes):
    run = Run(homes, choices="columns: {grade: {order: [ta, Gd, Ex]}}")
    kinds = ("ordered_labels:age", "ordered_labels:grade", "separated_parts:cabin", "coordinates:pickup_lat")
    assert all(run.states[key] == {"fixed"} for key in (*kinds, "numeric_codes:loja"))
    assert run.output("clean")[list(homes)].equals(homes)
    recipe = pickle.loads(pickle.dumps(RecipeTransformer(run.prepared.recipe())))
    features = recipe.transform(homes)
    assert {"review_words_mean_target", "loja", "loja_mean_target", "cabin_part_1_B", "cabin_part_3_P"} <= set(features)
    assert features["cabin_part_2"].tolist() == [float(cell.split("/")[1]) for cell in homes["cabin"]]
    assert features.groupby(homes["grade"])["grade_code"].mean().to_dict() == {"TA": 1, "Gd": 2, "Ex": 3}
    assert features.groupby(homes["age"])["age_code"].mean()[["<18", "18-24", "25-64", "65+"]].tolist() == [1, 2, 3, 4]
    place = np.sin(7 * (homes["pickup_lat"] - 40)) * np.cos(7 * (homes["pickup_lng"] + 74))
    assert features["pickup_lat_near_mean_target"].corr(place) > 0.7

    is_test = (run.parts["__part"] == "test").to_numpy()
    assert np.allclose(features[is_test], run.output("test")[list(features)])
    assert np.allclose(features, run.apply(homes)[0][list(features)])
    assert np.allclose(recipe.transform(homes.iloc[7].to_dict()), features[7:8])
    odd = {"review": None, "pickup_lat": None, "cabin": "B/inf/P/Q", "age": "110", "grade": "3"}
    assert np.isfinite(recipe.transform(homes.iloc[7].to_dict() | odd)).all(axis=None)

    stored = run.recipe_file.read_text(encoding="utf-8")
    assert stored.count("\n") < 2000, "a list of weights takes one line"
    assert "zelda" not in stored
    assert not set(stored) & set(HAN)
    assert "cannot be written as SQL: neighbourhood of pickup_lat, pickup_lng; encode_text" in export_sql(recipe.recipe)
    with pytest.raises(InputError, match="Pass y"):
        recipe.fit(homes.drop(columns="y"))
    assert run.score.baseline.mean > 0.4


def test_an_order_can_be_refused_stated_for_numbers_or_badly_stated():
    table = plain_table(90, size=["low", "medium", "high"], rank=[3, 1, 2, 2], visits=["1", "2", "5+", "few"])
    choices = "columns: {rank: {order: [3, 2, 1]}, visits: {order: [1, few, 5+, lots]}}"
    run = Run(table, refuse=["ordered_labels:size"], choices=choices)
    features = run.apply(table)[0]
    assert "size_code" not in features
    assert features["rank_code"][:3].tolist() == [1, 3, 2]
    assert features[["visits_code", "visits_code_missing"]][:4].to_numpy().tolist() == [[1, 0], [2, 1], [3, 0], [2, 0]]
    assert "no value 'lots', which its `order` names" in run.evaluation.unused_choices[0]
    for order, message in (("[low, low]", "twice"), ("low", "needs a list")):
        with pytest.raises(InputError, match=message):
            Run(table, choices=f"columns: {{size: {{order: {order}}}}}")


def test_an_open_end_keeps_its_place_while_the_column_is_read_as_numbers():
    table = plain_table(140, years=[*"123456", "more than 6"])
    assert Run(table).apply(table)[0]["years_code"][:7].tolist() == [1, 2, 3, 4, 5, 6, 7]


def test_numbers_act_as_labels_only_where_the_target_jumps_between_them(frame_with):
    chance = np.random.default_rng(0)
    store, hour, age, visits, noise = chance.integers(0, 24, (5, 2000))
    y = chance.normal(0, 1, 24)[store] + 2 * np.sin(hour / 2) + (age - 8) ** 2 / 50 + 4 * (visits == 0)
    frame = frame_with(store=store, hour=hour, age=age, visits=visits, noise=noise, y=y + chance.normal(0, 1, 2000))
    assert acting_as_labels(frame, [ColumnView(frame, name) for name in list(frame.columns)[:-1]], "y") == ["store"]


def test_names_tell_codes_from_counts_and_pair_coordinates(frame_with):
    codes, counts = ["store_id", "Store No.", "store_nbr", "region code"], ["num_stores", "doctor", "week_number"]
    axes = ["start_lat", "end_lat", "end_long", "start_long", "Y Coordinate", "X Coordinate", "x", "y", "lat_b"]
    frame = frame_with(**dict.fromkeys([*codes, *counts, *axes], range(12)))
    assert [name for name in (*codes, *counts) if numbers_labels(ColumnView(frame, name))] == codes
    assert dict(coordinate_pairs([ColumnView(frame, name) for name in axes])) == {
        "start_lat": "start_long",
        "end_lat": "end_long",
        "Y Coordinate": "X Coordinate",
    }


@pytest.mark.parametrize(
    ("pattern", "kinds"),
    [
        ("{letter}|{number}", ("label", "number")),
        ("Town {number}, {letter}", ("label", "label")),
        ("4{number}.125, -7.{number}", ("number", "number")),
        ("INV-{number}", None),
        ("{number},{number}", None),
        ("{letter} came in a box of {number}, and we sent it back to {letter}", None),
    ],
)
def test_cells_are_split_only_where_several_short_parts_vary(frame_with, pattern, kinds):
    frame = frame_with(cell=[pattern.format(letter="ABC"[at % 3], number=at) for at in range(40)])
    parts = separated_parts(ColumnView(frame, "cell"))
    assert (parts and parts.kinds) == kinds


def test_keys_that_repeat_a_little_or_were_rounded_are_offered_as_identifiers(frame_with):
    rounded, shipments = [1.01092e11, 1.011e11] * 50, [f"S{at}" for at in [*range(85), *range(15)]]
    frame = frame_with(**{"ID": rounded, "Shipment #": shipments, "town": shipments, "revenue": rounded})
    roles = {name: identifier(ColumnView(frame, name), 0, False, None) for name in frame.columns}
    assert {name: role.certainty for name, role in roles.items() if role} == {"ID": "guess", "Shipment #": "guess"}


def test_a_written_index_with_gaps_is_proven_to_name_rows(frame_with):
    frame = frame_with(**dict.fromkeys(("Unnamed: 0", "order_id"), range(0, 700, 7)))
    roles = (identifier(ColumnView(frame, name), 0, False, None) for name in frame.columns)
    assert [role.certainty for role in roles] == ["proven", "guess"]
