import torch

from gagan.geometry.skull import temple_flow, with_skull


def test_the_skull_stays_over_the_jaw_as_the_face_turns(faces):
    face, mesh = faces.sample(1), faces.mesh
    old, new = face.shape, faces.edit(face, turn=1.5).shape
    above = mesh.vertices(mesh.landmarks)[:, 1] < mesh.landmarks[:, 1].min()
    moves = [each.vertices(new) - mesh.vertices(old) for each in (mesh, with_skull(mesh, old, new))]
    sheared, kept = (move[above, 0].sum() for move in moves)
    assert 0 < kept < 0.5 * sheared


def test_it_follows_a_head_that_only_leans_grows_and_shifts(faces):
    old, mesh = faces.sample(1).shape, faces.mesh
    new = old @ torch.tensor([[1.05, 0.2], [-0.2, 1.05]]) + 0.03
    assert torch.allclose(with_skull(mesh, old, new).vertices(new), mesh.vertices(new), atol=1e-5)


def test_ears_in_one_place_leave_no_nan(faces):
    old, new = torch.full((68, 2), 0.5), faces.sample().shape
    assert with_skull(faces.mesh, old, new).vertices(new).isfinite().all()
    assert temple_flow(torch.zeros(1, 2, 8, 8), old, new).isfinite().all()
