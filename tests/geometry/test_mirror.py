import torch

from gagan.geometry import face68
from gagan.geometry.mirror import find_mirror_order, mirror
from tests.toy import MEAN, MIRROR_ORDER, toy_shapes


def test_the_order_is_found_from_the_mean_shape(faces):
    assert find_mirror_order(torch.tensor(MEAN)).tolist() == MIRROR_ORDER
    assert face68.matches(find_mirror_order(faces.shapes.mean))


def test_a_hand_has_no_mirror_order():
    hand = [[0.5, 0.9], [0.1, 0.6], [0.35, 0.15], [0.52, 0.1], [0.66, 0.16], [0.78, 0.32], [0.3, 0.75]]
    assert find_mirror_order(torch.tensor(hand)) is None


def test_mirroring_twice_changes_nothing_and_keeps_the_left_eye_left():
    shapes, order = toy_shapes(5), torch.tensor(MIRROR_ORDER)
    mirrored = mirror(shapes, order)
    assert torch.allclose(mirror(mirrored, order), shapes)
    assert (mirrored[:, 4, 0] < mirrored[:, 5, 0]).all()
