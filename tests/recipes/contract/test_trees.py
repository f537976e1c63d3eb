import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from datavet.learners.models import boosted_trees, new_learner
from datavet.readiness.checks.kept_baseline import trees_of
from datavet.recipes.contract.harm import measured
from datavet.recipes.contract.trees import Baseline
from datavet.system.worker import Sealed


@pytest.mark.parametrize("classes", ["", "ab", "abc"])
def test_the_kept_trees_predict_and_score_as_scikit_learn_does(classes):
    chance = np.random.default_rng(0)
    features = chance.normal(size=(200, 3)).round(1)
    y = features[:, 2] + features[:, 0] + chance.normal(size=200)
    y = np.digitize(y, [-1, 1][: len(classes) - 1]).astype(float) if classes else y
    model, used = new_learner(200, len(classes)).set_params(max_iter=5).fit(features, y), [2, 0, 1]
    start, rounds = boosted_trees(Sealed(model))
    baseline = Baseline.model_construct(classes=tuple(classes), start=start, trees=tuple(trees_of(rounds, used)))
    ours = baseline.predict(features[:, used])
    theirs = model.predict_proba(features) if classes else model.predict(features)[:, None]
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
    if classes:
        score = np.mean([roc_auc_score(y == at, ours[:, at]) for at in range(len(classes))])
    else:
        score = r2_score(y, ours[:, 0])
    assert measured(y, ours)[0] == pytest.approx(score)
