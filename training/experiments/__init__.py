"""The paper's comparisons: `python -m training.experiments`."""
