"""The bundled photograph."""
