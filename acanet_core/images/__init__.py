"""Pictures from camera buffers and files."""
