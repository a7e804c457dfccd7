"""The depth node, and the parts that only it uses."""
