"""The model file format, and the shipped model."""
