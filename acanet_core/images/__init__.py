"""Pictures in and out: camera buffers, files and previews."""
