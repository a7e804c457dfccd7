"""Training, run from a checkout."""
