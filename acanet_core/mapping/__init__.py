"""Fusion of posed depth into a mesh. Only this package needs Open3D."""
