"""Depth from the camera's motion: corners are tracked, then triangulated over keyframes."""
