import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.util import registry
from thinc.api import Adam

from spacy_lrfr.engine.calibration import Calibration, HeldOut, fit_scale, fit_threshold, softmax
from spacy_lrfr.engine.learning import log_loss
from spacy_lrfr.engine.task import GoldLabels


def certain(right, choices):
    return GoldLabels.certain(right, choices, np.ones(len(right), dtype=bool))


def held_out(scores, right, log_probability=0.0):
    return [
        HeldOut(scores, certain(right, scores.shape[1]), log_probability + np.zeros(len(right)))
    ]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(0.001, 1), st.sampled_from([0.0, 1.0]), st.integers(0, 999))
def test_adagrad_equals_torchs(rate, accumulator, seed):
    random = np.random.default_rng(seed)
    ours = random.normal(size=12).astype("f")
    theirs = torch.nn.Parameter(torch.tensor(ours))
    optimizer = registry.optimizers.get("spacy_lrfr.AdaGrad.v1")(rate, accumulator)
    reference = torch.optim.Adagrad([theirs], lr=rate, initial_accumulator_value=accumulator)
    for _ in range(6):
        gradient = (random.normal(size=12) * random.integers(0, 2, 12)).astype("f")
        theirs.grad = torch.tensor(gradient)
        reference.step()
        ours, left = optimizer((0, "W"), ours, gradient)
        assert not left.any()
    np.testing.assert_allclose(ours, theirs.detach().numpy(), atol=1e-5)


def test_the_log_loss_and_its_gradient_equal_torchs():
    scores = np.random.default_rng(0).normal(size=(5, 4)).astype("f")
    scores[0, 3] = -np.inf
    answers = np.array([0, 3, 1, 2, 2])
    tensor = torch.tensor(scores, requires_grad=True)
    expected = torch.nn.functional.cross_entropy(tensor, torch.tensor(answers), reduction="sum")
    expected.backward()
    loss, gradient = log_loss(scores, certain(answers, 4))
    assert loss == pytest.approx(expected.item())
    np.testing.assert_allclose(gradient, tensor.grad.numpy(), atol=1e-6)


def test_calibration_recovers_the_distortion_of_true_scores():
    random = np.random.default_rng(0)
    true = 2 * random.normal(size=(20_000, 3))
    answers = (softmax(true).cumsum(1) < random.random((len(true), 1))).sum(1)
    distorted = (true - [1.5, 0, 0]) * 2
    found = fit_scale(held_out(distorted, answers), Calibration(), has_none=True)
    assert (found.temperature, found.offset) == pytest.approx((2, 1.5), abs=0.08)
    found = fit_scale(held_out(true * 3, answers), Calibration(), has_none=False)
    assert (found.temperature, found.offset) == pytest.approx((3, 0), abs=0.1)


def test_calibration_learns_how_much_the_mentions_doubt_counts():
    random = np.random.default_rng(0)
    scores, doubt = 2 * random.normal(size=(20_000, 2)), random.exponential(size=20_000)
    true = scores + np.outer(1.7 * doubt, [1, 0])
    answers = (softmax(true)[:, 0] < random.random(len(true))).astype(int)
    found = fit_scale(held_out(scores, answers, -doubt), Calibration(), has_none=True)
    assert found.mention_weight == pytest.approx(1.7, abs=0.1)


def test_soft_weighted_and_masked_answers_equal_torchs():
    random = np.random.default_rng(0)
    scores, weight = random.normal(size=(5, 4)).astype("f"), random.random(5).astype("f")
    wanted = np.pad(softmax(random.normal(size=(5, 3))), ((0, 0), (0, 1))).astype("f")
    tensor = torch.tensor(scores, requires_grad=True)
    each = torch.nn.functional.cross_entropy(
        tensor[:, :3], torch.tensor(wanted[:, :3]), reduction="none"
    )
    (expected := each @ torch.tensor(weight)).backward()
    loss, gradient = log_loss(scores, GoldLabels(wanted, weight, wanted > 0))
    assert loss == pytest.approx(expected.item())
    np.testing.assert_allclose(gradient, tensor.grad.numpy(), atol=1e-6)


@pytest.mark.parametrize("difficulty", [0.6, 1.5, 4.0])
def test_the_fitted_threshold_gives_the_best_f1(difficulty):
    random = np.random.default_rng(0)
    chance = random.random(40_000) ** difficulty * 0.9
    answers = (random.random(len(chance)) < chance).astype(int)

    def f1(threshold):
        accepted = chance >= threshold
        return 2 * answers[accepted].sum() / (accepted.sum() + answers.sum())

    cases = held_out(np.log(np.stack([1 - chance, chance], 1)), answers)
    found = fit_threshold(cases, Calibration(threshold=0.9), unreached=0).threshold
    assert f1(found) == pytest.approx(max(map(f1, np.arange(0.05, 0.9, 0.01))), abs=0.002)
    assert fit_threshold([], Calibration(threshold=0.35), unreached=0).threshold == 0.35


def test_fused_adamw_follows_thincs_adam():
    settings = {"L2": 0.05, "beta2": 0.98, "grad_clip": 1.0}
    fused = registry.optimizers.get("spacy_lrfr.FusedAdamW.v1")(0.1, **settings)
    gradients, results = np.random.default_rng(0).normal(size=(10, 30)).astype("f"), []
    for optimizer in (fused, Adam(0.1, use_averages=False, **settings)):
        weights = np.ones(30, dtype="f")
        for gradient in gradients:
            weights, _ = optimizer((0, "W"), weights.copy(), gradient.copy(), lr_scale=0.5)
        results.append(weights)
    assert results[0] == pytest.approx(results[1], abs=0.002)
