"""Corrections to a frame's depth, from measured points and from earlier frames."""
