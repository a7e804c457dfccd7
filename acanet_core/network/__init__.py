"""ACANet in PyTorch. Only `spec` can be imported without torch."""
