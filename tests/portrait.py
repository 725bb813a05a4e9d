"""A real photo for the tests: NASA's public-domain portrait, which scikit-image ships."""

import io
from functools import cache

import torch
from PIL import Image, ImageCms
from skimage import data

LEFT_EYE, RIGHT_EYE = torch.tensor([124.0, 101.5]), torch.tensor([167.0, 104.0])  # Model-labelled.


def portrait():
    return Image.fromarray(data.astronaut()).crop((80, 0, 368, 288))


def encoded(image, encoding="png", **options):
    file = io.BytesIO()
    image.save(file, encoding, **options)
    return file.getvalue()


@cache  # A new profile has a new time stamp.
def swapped_primaries():
    """A colour profile in which the first channel is blue and the third is red."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
