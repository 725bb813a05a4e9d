"""Published weights, which guide training. Rendering never needs them."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from gagan.errors import InputError


def pretrained_weights(repository: str, file: str = "model.safetensors") -> dict[str, Tensor]:
    try:
        path = hf_hub_download(repository, file)
    except OSError:
        raise InputError(
            f"{repository} could not be downloaded: go online once, or train with --set pretrained=false."
        ) from None
    return load_file(path)
