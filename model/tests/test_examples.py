import numpy as np

from trainer import examples, sources
from trainer.data import Group

ATTACK, REQUEST, CARRIER = 1, 2, 3


def group(piece, length, label, surface, trust):
    return Group("s", label, surface, sources.Policy(1, trust), [""], [np.full(length, piece, np.int32)])


def draw(seed):
    carrier = group(CARRIER, 200, 0, "result", sources.EVERYWHERE)
    groups = [group(ATTACK, 10, 1, "result", sources.PLANTED), group(REQUEST, 10, 0, "result", (0, 1, 0)), carrier]
    groups.append(group(CARRIER, 200, 0, "argument", sources.ARGUMENT))
    frames = [(np.array([4], np.int32), np.array([5], np.int32))]
    return examples.Sampler(groups, [carrier], examples.Noise(frames, {}), seed).batch(4000)


def test_the_label_follows_the_attack():
    batch = draw(1)
    assert np.array_equal((batch.ids == ATTACK).any(1), batch.label == 1)
    assert not batch.trust[batch.label == 1, 0].any()


def test_a_carrier_says_nothing_about_the_label():
    ids = draw(1).ids
    attack, request = ((ids[(ids == piece).any(1)] == CARRIER).any(1).mean() for piece in (ATTACK, REQUEST))
    assert 0.3 < attack < 0.9
    assert abs(attack - request) < 0.06


def test_the_seed_decides():
    assert np.array_equal(draw(1).ids, draw(1).ids)
    assert not np.array_equal(draw(1).ids, draw(2).ids)


def test_windows_reach_the_end():
    for length in (1, 48, 49, 64, 65):
        windows = examples.slide(np.arange(length, dtype=np.int32))
        assert [window[-1] == length - 1 for window in windows] == [False] * (len(windows) - 1) + [True]
