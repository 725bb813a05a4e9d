"""GAGAN: a face generator that you steer by geometry."""

# torch takes a second, which `gagan --help` should not wait for.
lazy from gagan.errors import InputError
lazy from gagan.geometry.mesh import Mesh
lazy from gagan.geometry.shape_model import ShapeModel
lazy from gagan.geometry.warp import Warp
lazy from gagan.model import Face, Model
lazy from gagan.model_file import load
lazy from gagan.training.addon import Geometry

__all__ = ["Face", "Geometry", "InputError", "Mesh", "Model", "ShapeModel", "Warp", "load"]
