import numpy as np
import pytest

from edge.memory import Memory, Vote, softmax
from edge.metrics import calibration_error, macro_accuracy


def at_angles(*degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)


def test_the_papers_vote_on_a_worked_example():
    # The three nearest have cosines 1 (scene 0), 0.866 and 0.5 (scene 1).
    memory = Memory(at_angles(0, 30, 60, 80, 180), np.array([0, 1, 1, 0, 2]), 3, Vote("sum", 3))
    evidence = memory.vote(at_angles(0)[0])
    assert evidence == pytest.approx([1, 1.36603, 0], abs=1e-5)
    assert softmax(evidence) == pytest.approx([0.35589, 0.51319, 0.13092], abs=1e-5)


def test_the_papers_vote_takes_a_bank_smaller_than_k():
    memory = Memory(at_angles(0, 60), np.array([0, 1]), 2, Vote("sum", 33))
    assert memory.vote(at_angles(0)[0]) == pytest.approx([1, 0.5])


def test_the_fair_vote_lets_six_clips_beat_a_thousand():
    entries = at_angles(*np.linspace(-2, 2, 6), *np.linspace(15, 60, 1000))
    labels, query = np.array([0] * 6 + [1] * 1000), at_angles(0)[0]
    assert Memory(entries, labels, 2, Vote("sum", 33)).vote(query).argmax() == 1
    assert Memory(entries, labels, 2, Vote("fair", 33)).vote(query).argmax() == 0


def test_the_fair_vote_asks_each_scene_the_same_share():
    memory = Memory(
        at_angles(0, 60, 90, 180, 60, 90), np.array([0] * 4 + [1] * 2), 2, Vote("fair", 2)
    )
    assert memory.vote(at_angles(0)[0]) == pytest.approx([0.75, 0.5])


def test_macro_accuracy_weighs_scenes_equally():
    assert macro_accuracy("aaab", "aaaa") == 0.5


def test_calibration_error_on_a_worked_example():
    assert calibration_error([0.95, 0.95, 0.55, 0.55], [1, 1, 0, 0]) == pytest.approx(0.3)
