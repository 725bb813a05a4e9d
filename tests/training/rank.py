"""One rank of `test_ranks`: `gagan train`, noting what it writes, which photos it sees, and how it ends."""

import hashlib
import json
import os
import sys
from pathlib import Path

from gagan.cli import main
from gagan.training import loop
from gagan.training.examples import Examples

notes, folder = Path(sys.argv.pop(1)), sys.argv[sys.argv.index("--out") + 1]
written, seen, states = [], [], []
train, batch = loop.train, Examples.batch


def audit(event, arguments):
    if event == "open" and str(arguments[0]).startswith(folder) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        written.append(str(arguments[0]))


sys.addaudithook(audit)
loop.train = lambda *inputs: states.append(train(*inputs)) or states[0]
Examples.batch = lambda *inputs: seen.extend((result := batch(*inputs)).indices.tolist()) or result
main()

tensors = states[0].method.state_dict() | states[0].average.state_dict(prefix="average.")
digests = {name: hashlib.sha256(tensor.numpy().tobytes()).hexdigest() for name, tensor in tensors.items()}
report = {"written": written, "seen": seen, "digests": digests, "step": states[0].step}
(notes / f"{os.environ['RANK']}.json").write_text(json.dumps(report))
