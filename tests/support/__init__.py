"""Helpers shared by the whole-system tests and the benchmark. They need only the standard library."""
