"""Hunts for miscompiles: `python -m random_programs --help`, in the folder tests."""
