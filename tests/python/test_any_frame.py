"""A recipe and a `Preparer` take every frame that `vet` takes."""

import pickle

import numpy as np
import pandas as pd
import pytest

import datavet


def numbers(headers):
    """Each column has its own size, so that a mix-up shows."""
    values = np.random.default_rng(0).normal(10 * np.arange(1, len(headers) + 1), size=(60, len(headers)))
    return pd.DataFrame(values.round(2), columns=headers, index=range(100, 160))


def assert_values(features, expected):
    assert features.index.equals(expected.index)
    np.testing.assert_array_equal(features.to_numpy(), expected.to_numpy())


@pytest.mark.parametrize(
    ("headers", "target"),
    [(["y", "", "a", " ", "a", "y"], 0), (["Y", "y", "b", "B"], 1), (["Y", "", "y", "y.1"], 0)],
    ids=["blank and repeated", "case twins", "a twin's number is taken"],
)
def test_awkward_headers(headers, target):
    frame = numbers(headers)
    X, y = frame.iloc[:, [at for at in range(len(headers)) if at != target]], frame.iloc[:, target]
    recipe = datavet.vet(frame, headers[target]).recipe
    assert_values(recipe.transform(frame), X)
    assert_values(recipe.transform(X), X)
    assert_values(recipe.transform(frame.set_axis(list(recipe.recipe.columns), axis=1)), X)
    assert_values(recipe.fit_transform(X, y), X)
    assert_values(datavet.Preparer().fit(X, y).transform(X), X)


def test_no_feature_is_left():
    frame = numbers(["y"]).assign(site="north")
    X, y, none = frame[["site"]], frame["y"], frame[[]]
    recipe = datavet.vet(frame, "y").recipe
    assert_values(recipe.transform(X), none)
    assert_values(recipe.fit_transform(X, y), none)
    with pytest.warns(UserWarning, match="No column is left"):
        assert_values((preparer := datavet.Preparer()).fit_transform(X, y), none)
    assert_values(pickle.loads(pickle.dumps(preparer)).transform(X), none)
    assert list(preparer.get_feature_names_out()) == []
