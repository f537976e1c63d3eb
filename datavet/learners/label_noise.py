"""Telling wrong labels from classes that merely overlap.

Where classes overlap, contradictions die away as a model grows surer. Wrong labels fall anywhere, so they leave a
floor of contradictions among the surest rows too. So the out-of-fold chances are sharpened into those of each row's
true class, and a share of labels is taken to be wrong at random. Both are fitted by maximum likelihood.
"""

from dataclasses import dataclass

import numpy as np

from datavet.learners.running import Codes, Numbers

LEAST_CHANCE = 0.002
MOST_SHARPENING = 12
LEAST_NOISE, MOST_NOISE = 1e-6, 0.25


@dataclass(frozen=True)
class Noise:
    share: float
    """Of the labels that are wrong."""
    evidence: float
    """Twice the log-likelihood that this share gains over none."""
    true_class: Numbers
    """For each row, the chance of each class from its features alone."""
    is_wrong: Numbers
    """For each row, the chance that its label is wrong."""


def label_noise(y: Codes, predictions: Numbers) -> Noise:
    """The noise in the labels `y`. `predictions` has each learner's out-of-fold chances, which get their own weight."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    logs = np.log(predictions + LEAST_CHANCE)
    rows, others = np.arange(len(y)), logs.shape[2] - 1

    def chances(parameters: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """Of each true class, of a right label, and of a wrong one."""
        true_class = softmax(np.tensordot(parameters[1:], logs, 1), axis=1)
        given, share = true_class[rows, y], np.exp(parameters[0])
        return true_class, (1 - share) * given, share * (1 - given) / others

    def loss(parameters: Numbers) -> tuple[float, Numbers]:
        true_class, right, wrong = chances(parameters)
        given, share, either = true_class[rows, y], np.exp(parameters[0]), right + wrong
        by_share = ((wrong - share * given) / either).sum()
        pulls = logs[:, rows, y] - np.einsum("mrc,rc->mr", logs, true_class)
        by_weights = pulls @ ((1 - share - share / others) * given / either)
        return -float(np.log(either).sum()), -np.array([by_share, *by_weights])

    def fitted(share: float, most: float, sharpening: float) -> tuple[Numbers, float]:
        start = [np.log(share), *[sharpening / len(logs)] * len(logs)]
        bounds = [(np.log(LEAST_NOISE), np.log(most)), *[(0, MOST_SHARPENING)] * len(logs)]
        best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B")
        return best.x, best.fun

    (noisy, with_noise), (__, without) = fitted(0.03, MOST_NOISE, 2), fitted(LEAST_NOISE, LEAST_NOISE, 1)
    true_class, right, wrong = chances(noisy)
    return Noise(float(np.exp(noisy[0])), 2 * (without - with_noise), true_class, wrong / (right + wrong))
