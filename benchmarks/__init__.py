"""Every job's time and memory, beside its peer and its target. Run `python -m benchmarks --help`."""
