"""What the nodes are made of: inputs, outputs, parameters and diagnostics."""
