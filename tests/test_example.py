import torch

from examples import any_gan
from gagan.preparing.prepare import prepare
from tests.toy import NOSE, red_centre


def test_another_gan_learns_to_follow_landmarks_with_the_add_on(toy_photos, tmp_path, monkeypatch):
    monkeypatch.setattr(any_gan, "BATCH", 8)
    prepare([toy_photos], tmp_path, None, any_gan.SIZE)
    pictures, shapes = any_gan.main(tmp_path, steps=700)
    asked = any_gan.SIZE * shapes[:, NOSE]
    drawn = torch.stack([red_centre(picture.numpy()) for picture in pictures])
    assert (drawn - asked).norm(dim=1).median() < 0.5 * (asked - asked.mean(0)).norm(dim=1).median()
