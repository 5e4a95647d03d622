"""The proofs that `bench/stress` runs. Each has `CASES`, and `run`, which gives a verdict and its figures."""
