"""Runs the appliance in QEMU, for `make run` and for the tests."""
