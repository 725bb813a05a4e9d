"""GAGAN: a face generator that you steer by geometry."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gagan.errors import InputError
    from gagan.geometry.mesh import Mesh
    from gagan.geometry.shape_model import ShapeModel
    from gagan.geometry.warp import Warp
    from gagan.model import Face, Model
    from gagan.model_file import load
    from gagan.training.addon import Geometry

__all__ = ["Face", "Geometry", "InputError", "Mesh", "Model", "ShapeModel", "Warp", "load"]
_HOMES = {
    "Face": "model",
    "Geometry": "training.addon",
    "InputError": "errors",
    "Mesh": "geometry.mesh",
    "Model": "model",
    "ShapeModel": "geometry.shape_model",
    "Warp": "geometry.warp",
    "load": "model_file",
}


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes a second, which `gagan --help` should not wait for."""
    if name not in _HOMES:
        raise AttributeError(f"module 'gagan' has no attribute '{name}'")
    return getattr(import_module(f"gagan.{_HOMES[name]}"), name)
