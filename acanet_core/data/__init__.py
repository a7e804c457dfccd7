"""Frames with ground truth."""
