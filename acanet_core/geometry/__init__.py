"""Cameras, and the sampling maps that move pixels between them."""
