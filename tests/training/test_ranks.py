import json
import os
import subprocess
import sys
from pathlib import Path

import gagan
from benchmarks.browser import free_port
from tests.toy import SMALL

HERE = Path(__file__).parent


def test_two_ranks_see_other_photos_stay_equal_and_only_one_writes(toy_photos, tmp_path):
    torchrun = [
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    settings = [f"--set={name}={value}" for name, value in (SMALL | {"warm_up_steps": 2}).items()]
    command = ["train", toy_photos, "--out", tmp_path / "run", "--steps=9", "--device=cpu", *settings]
    subprocess.run(
        [sys.executable, "-m", *torchrun, HERE / "rank.py", tmp_path, *command],
        check=True,
        timeout=300,
        env=os.environ | {"PYTHONPATH": str(HERE.parent.parent)},
    )
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert first["digests"] == second["digests"]
    assert len({*first["seen"], *second["seen"]}) == 2 * 9 * 8
    assert first["written"]
    assert second["written"] == []
    assert first["step"] == second["step"] == gagan.load(tmp_path / "run", "cpu").about["steps"] == 9
