"""Frames with ground truth, and the files that people feed to the estimator."""
