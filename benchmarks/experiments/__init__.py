"""The paper's experiments: `python -m benchmarks.experiments --help`."""
