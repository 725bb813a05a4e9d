"""The samples whose shape and code are most like a training photo's, which shows what the prior has kept."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import torch
import torch.nn.functional as F

import gagan
from gagan.data.photos import contact_sheet, to_image
from gagan.networks.backbone import Backbone
from gagan.preparing.prepare import prepare
from gagan.training.examples import Examples
from gagan.training.guided_setup import encode_examples

PAIRS = 8


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Photos that the model never saw.")
@click.option("--model", "name", default="faces")
@click.option("--count", default=2000, help="Samples.")
@click.option("--sheet", type=Path, default="copies.png", help="Gets the nearest samples over their photos.")
def main(data: Path, exclude: tuple[str, ...], name: str, count: int, sheet: Path) -> None:
    model = gagan.load(name, "cpu")
    faces = [model.sample(0, index) for index in range(count)]
    drawn = torch.stack([torch.cat([model.shapes.encode(face.shape), face.appearance]) for face in faces])
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        examples = Examples(prepare([data], Path(folder), model.framing, model.size, exclude), model.device)
        known = encode_examples(model, examples, Backbone.pretrained(), torch.arange(len(examples)))
        samples, photos = (F.normalize(model.prior.whitened(vectors)) for vectors in (drawn, known))
        cosines, nearest = (samples @ photos.T).max(1)
        closest = cosines.topk(PAIRS).indices
        originals = examples.load(nearest[closest]).pictures
    pictures = torch.cat([model.pictures([faces[index] for index in closest]), originals])
    contact_sheet(list(map(to_image, pictures)), PAIRS).save(sheet)
    print(f"The cosine with the nearest photo: {cosines.median():.2f} (median), at most {cosines.max():.2f}")


if __name__ == "__main__":
    main()
