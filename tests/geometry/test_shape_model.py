import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, spatial, stats

from gagan import ShapeModel
from gagan.geometry.procrustes import align, generalised_procrustes, roll
from tests.toy import toy_shapes


def moved(shapes, angle, scale, shift):
    cos, sin = np.cos(angle), np.sin(angle)
    return scale * shapes @ torch.tensor([[cos, sin], [-sin, cos]]).to(shapes) + shift


def varied_shapes(points, count=400):
    mean = torch.rand(points, 2).double()
    modes = (
        torch.randn(5, points, 2).double() * torch.tensor([0.03, 0.02, 0.013, 0.008, 0.005])[:, None, None]
    )
    shapes = (
        mean
        + torch.tensordot(torch.randn(count, 5).double(), modes, 1)
        + 3e-4 * torch.randn(count, points, 2)
    )
    return torch.stack(
        [
            moved(s, 0.1 * np.sin(k), 1 + 0.1 * np.cos(3 * k), 0.1 * torch.randn(2))
            for k, s in enumerate(shapes)
        ]
    )


@given(st.floats(-3, 3), st.floats(0.01, 100), st.floats(-100, 100))
def test_align_undoes_any_similarity(angle, scale, shift):
    shape = toy_shapes(1)[0].double()
    other = moved(shape, angle, scale, shift)
    assert torch.allclose(align(other, shape), shape, atol=1e-8)
    assert float(roll(other, shape)) == pytest.approx(angle, abs=1e-8)


def test_align_agrees_with_scipy():
    first, second = toy_shapes(2).double()
    standard, fitted, _ = spatial.procrustes(first.numpy(), second.numpy())
    assert np.allclose(align(second, torch.from_numpy(standard)), fitted)


def test_the_procrustes_mean_is_the_mean_of_the_shapes_aligned_to_it():
    aligned, mean = generalised_procrustes(varied_shapes(12))
    assert torch.allclose(align(aligned.mean(0), mean), mean, atol=1e-8)


@pytest.mark.parametrize("points", [9, 30])
def test_the_subspace_is_that_of_iterated_procrustes_and_pca(points):
    shapes = varied_shapes(points)
    mean = shapes[0].numpy()
    for _ in range(5):
        aligned = np.stack([spatial.procrustes(mean, shape)[1] for shape in shapes.numpy()])
        mean = align(torch.from_numpy(aligned.mean(0)), shapes.mean(0)).numpy()
    centred = mean - mean.mean(0)
    tangent = aligned / np.tensordot(aligned, centred)[:, None, None]
    deformations = np.linalg.eigh(np.cov(tangent.reshape(len(shapes), -1).T))[1][:, -5:]
    similarities = [
        centred,
        centred[:, ::-1] * [-1, 1],
        np.tile([1, 0], (points, 1)),
        np.tile([0, 1], (points, 1)),
    ]
    expected = np.column_stack([deformations, *(motion.ravel() for motion in similarities)])
    assert linalg.subspace_angles(ShapeModel.fit(shapes, 9).basis.numpy(), expected).max() < 0.01


@pytest.mark.parametrize(("points", "components"), [(3, 6), (9, 18), (68, 50)])
def test_the_basis_is_orthonormal_with_at_most_two_components_a_landmark(points, components):
    basis = ShapeModel.fit(varied_shapes(points)).basis
    assert torch.allclose(basis.T @ basis, torch.eye(components).double(), atol=1e-9)


def test_parameters_have_unit_variance_and_survive_a_round_trip():
    shapes = varied_shapes(9)
    model = ShapeModel.fit(shapes)
    parameters = model.encode(shapes)
    assert torch.allclose(parameters.square().mean(0), torch.ones(18).double())
    assert torch.allclose(model.decode(parameters), shapes)


def test_cropped_shapes_do_not_make_an_ordinary_pose_an_outlier():
    aligned, mean = generalised_procrustes(toy_shapes(200))
    ordinary = moved(mean - 0.5, 0.08, 1.04, 0.51)
    assert ShapeModel.fit(aligned).encode(ordinary).abs().max() < 3


def test_signs_do_not_depend_on_the_order_of_the_shapes():
    shapes = varied_shapes(12)
    assert torch.allclose(ShapeModel.fit(shapes, 9).basis, ShapeModel.fit(shapes.flip(0), 9).basis, atol=1e-6)


def test_gaussian_draws_give_uniform_p_values():
    model = ShapeModel.fit(varied_shapes(9))
    p_values = model.p_value(model.encode(model.decode(torch.randn(3000, 18).double())))
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_plausibility_is_uniform_on_heavy_tailed_training_shapes():
    shapes = toy_shapes(1)[0] + 0.004 * torch.distributions.StudentT(3).sample((1000, 7, 2))
    model = ShapeModel.fit(shapes)
    assert stats.kstest(model.plausibility(shapes), "uniform").statistic < 0.03


def test_a_change_that_no_component_can_express_is_implausible():
    model = ShapeModel.fit(varied_shapes(30), 9)
    change = torch.randn(60).double() * 0.1
    strange = model.mean + (change - model.basis @ (model.basis.T @ change)).view(30, 2)
    assert (model.plausibility(model.mean), model.plausibility(strange)) == (1, 0)
