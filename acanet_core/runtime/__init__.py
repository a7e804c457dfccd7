"""The back ends that run a model on a frame."""
