import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from edge.frontend import FrontEnd
from edge.manifest import Clip
from edge.memory import softmax
from tests.edge.sounds import write
from train.augment import Augmenter, freq_mixstyle
from train.bank import condense
from train.batches import Pool, Sampler
from train.devices import SimulatedMicrophones, response_curves
from train.features import Excerpt
from train.guessing import alignment_bias, guess
from train.losses import consistency_loss
from train.recipe import Augment, Microphones, PseudoLabel, load_recipe
from train.report.figures import bootstrap_interval
from train.split import Split, split
from train.stages.fixmatch import fixmatch_loss
from train.stages.pretrain import merged_pool


def excerpt(label, recording, index=0, frames=400):
    clip = Clip(Path(f"/{recording}-{index}.wav"), "", label, recording)
    return Excerpt(clip, "", 40, 0, frames)


def test_the_fixmatch_loss_on_a_worked_example():
    labelled = torch.tensor([[0.5, 0.25, 0.25]]).log()
    weak = torch.tensor([[0.1, 0.8, 0.1], [0.4, 0.3, 0.3]]).log()  # only the first passes τ = 0.5
    strong = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]).log()
    settings = load_recipe("icme2024").fixmatch
    loss, kept = fixmatch_loss(labelled, torch.tensor([[1.0, 0, 0]]), weak, strong, settings)
    # L_s = −ln 0.5; L_u = −ln 0.25 over M = 2; λ = 0.5
    assert (loss.item(), kept.item()) == pytest.approx((math.log(2) + 0.5 * math.log(4) / 2, 0.5))


def test_no_gradient_flows_through_a_pseudo_label():
    weak, strong = (torch.randn(4, 3, requires_grad=True) for _ in range(2))
    consistency_loss(weak, strong, 0)[0].backward()
    assert weak.grad is None
    assert strong.grad.any()


def test_freq_mixstyle_blends_band_statistics_and_keeps_the_content():
    torch.manual_seed(1)
    frames = torch.randn(8, 50, 4) + 10 * torch.randn(8, 1, 4)
    mixed = freq_mixstyle(frames, 0.6)

    def standard(x):
        return (x - x.mean(1, keepdim=True)) / x.std(1, keepdim=True)

    torch.testing.assert_close(standard(mixed), standard(frames), atol=1e-3, rtol=0)
    assert (mixed.mean(1) - frames.mean(1)).abs().max() > 1


def test_mixup_mixes_targets_as_it_mixes_frames():
    torch.manual_seed(0)
    frames = torch.eye(8)[:, None].expand(8, 5, 8)
    mixed, targets = Augmenter(Augment(mixup_alpha=1), FrontEnd(), None).with_mixup(
        frames, torch.eye(8)
    )
    torch.testing.assert_close(mixed[:, 0], targets)
    assert targets.diagonal().min() < 0.9


def test_spec_augment_masks_each_clip_differently():
    torch.manual_seed(0)
    frames = torch.randn(8, 100, 40)
    changed = (Augmenter(Augment(band_masks=2), FrontEnd(), None)(frames) - frames).abs().amax(
        1
    ) > 1e-3
    assert 0 < changed.sum(1).max() <= 16
    assert len(changed.unique(dim=0)) > 4


def test_speckle_roughens_some_clips_by_at_most_its_strength():
    torch.manual_seed(0)
    noise = Augmenter(Augment(speckle_db=2), FrontEnd(), None)(torch.zeros(32, 100, 40))
    strengths = noise.std((1, 2))
    assert strengths.min() == 0
    assert 1 < strengths.max() < 2.1


@pytest.mark.parametrize("fault", ["colour", "hiss", "hum", "auto_gain"])
def test_each_simulated_fault_does_what_it_says(fault):
    torch.manual_seed(0)
    frames = torch.linspace(0, -50, 40) + 5 * torch.sin(torch.arange(200) / 20)[:, None].expand(
        64, -1, -1
    )
    settings = Microphones(**{f"{fault}_probability": 1})
    heard = SimulatedMicrophones(settings, FrontEnd(), None)(frames)
    change = heard - frames
    assert {
        "colour": change.std(1).max() < 1e-3 < change.std(2).min(),
        "hiss": change[..., -1].mean() > 3 > change[..., 0].mean() >= 0,
        "hum": change[..., 0].mean() > 0.5 > change[..., -1].abs().max(),
        "auto_gain": heard.std(1).mean() < 0.8 * frames.std(1).mean(),
    }[fault]


def test_an_impulse_response_becomes_its_frequency_response(tmp_path):
    write(tmp_path / "difference.wav", np.r_[0.5, -0.5, np.zeros(2000)])
    (curve,) = response_curves(tmp_path, FrontEnd())
    assert (curve.diff() > 0).all()
    assert curve[-1] - curve[0] > 30


def test_pretraining_merges_labels_balances_scenes_and_weighs_the_target():
    target = [excerpt("Urban park", "cas")]
    others = [[excerpt("park", "tau"), *[excerpt("tram", "tau")] * 50], [excerpt("Park", "cochl")]]
    data = SimpleNamespace(split=Split(target, [], [], set(), []), pretraining=others)
    pool, labels = merged_pool(SimpleNamespace(recipe=load_recipe("icme2024"), data=data))
    drawn = Sampler(pool).draw(24_000, np.random.default_rng(0))
    counts = np.bincount(drawn)
    assert len(labels) == 2
    assert counts[2:52].sum() == 12_000
    assert counts[[0, 1, 52]] == pytest.approx([10_000, 1000, 1000], rel=0.1)


def test_every_batch_is_balanced():
    targets = np.eye(4)[[0] * 97 + [1, 2, 3]]
    drawn = Sampler(Pool([None] * 100, targets, 8, True)).draw(8, np.random.default_rng(0))
    assert targets[drawn].sum(0).tolist() == [2, 2, 2, 2]


def test_validation_recordings_stay_out_labelled_or_not():
    labelled = [
        excerpt(scene, f"{scene}{r}", i) for scene in "ab" for r in range(5) for i in range(3)
    ]
    unlabelled = [excerpt(None, f"{scene}{r}", 9) for scene in "ab" for r in range(5)]
    parts = split(labelled + unlabelled, 0.2, 40)
    held = {e.clip.recording for e in parts.validation}
    assert sorted(name[0] for name in held) == ["a", "b"]
    assert not held & {e.clip.recording for e in parts.labelled + parts.unlabelled}
    assert (len(parts.labelled), len(parts.unlabelled), parts.unvalidated) == (24, 8, [])


def test_a_scene_with_one_recording_is_split_by_time_and_marked():
    parts = split([excerpt("a", "1"), excerpt("a", "2"), excerpt("b", "3", frames=1000)], 0.2, 40)
    assert parts.unvalidated == ["b"]
    assert (parts.labelled[-1].frames, parts.validation[-1].first) == (800, 800)


def test_a_recording_that_a_scene_cannot_spare_is_not_held():
    parts = split([excerpt("a", "both"), excerpt("b", "both", 1), excerpt("a", "other")], 0.5, 40)
    assert parts.held_recordings == {"other"}


def test_alignment_restores_the_prior():
    logits = np.random.default_rng(0).normal(size=(200, 3)) + np.array([3, 0, 0])
    prior = np.array([0.2, 0.3, 0.5])
    assert softmax(logits + alignment_bias(logits, prior)).mean(0) == pytest.approx(prior, abs=1e-3)


def test_a_recording_outvotes_one_of_its_clips_and_foreign_audio_is_not_aligned():
    unlabelled = [excerpt(None, "r", index) for index in range(3)] + [excerpt(None, "s")]
    parts = Split([excerpt("a", "1"), excerpt("b", "2")], unlabelled, [], set(), [])
    data = SimpleNamespace(
        split=parts, labels=["a", "b"], foreign_files={e.clip.path for e in unlabelled}
    )
    logits = np.array([[3.0, 0], [0, 1], [3, 0], [0.1, 0]])
    guesses = guess(logits, data, PseudoLabel(agree_within_recording=True, alignment=1))
    assert guesses.argmax(1).tolist() == [0, 0, 0, 0]


def test_a_condensed_bank_keeps_a_small_cluster():
    random = np.random.default_rng(0)
    entries = np.eye(3)[[0] * 500 + [1] * 500 + [2] * 10] + random.normal(0, 0.01, (1010, 3))
    assert condense(entries, 3).max(0) == pytest.approx([1, 1, 1], abs=0.01)


def test_intervals_count_recordings_not_clips():
    truth, predicted = ["a"] * 400, ["a"] * 200 + ["b"] * 200
    by_clip = bootstrap_interval(truth, predicted, [str(n) for n in range(400)])
    by_recording = bootstrap_interval(truth, predicted, [str(n // 100) for n in range(400)])
    assert np.ptp(by_clip) < 0.15 < 0.5 < np.ptp(by_recording)


@pytest.mark.parametrize("recordings", [1, 40])
def test_alignment_never_overrules_confident_guesses(recordings):
    unlabelled = [excerpt(None, str(index)) for index in range(recordings)]
    labelled = [excerpt("a", "1")] * 5 + [excerpt("b", "2")]
    parts = Split(labelled, unlabelled, [], set(), [])
    data = SimpleNamespace(split=parts, labels=["a", "b"], foreign_files=set())
    guesses = guess(np.tile([0.0, 4], (recordings, 1)), data, PseudoLabel(alignment=1))
    assert guesses.argmax(1).all()


def test_a_recording_split_by_time_gives_no_unlabelled_audio():
    labelled = [excerpt(scene, "day", index) for index, scene in enumerate("aabb")]
    parts = split([*labelled, excerpt(None, "day", 9), excerpt(None, "night")], 0.2, 40)
    assert [e.clip.recording for e in parts.unlabelled] == ["night"]
