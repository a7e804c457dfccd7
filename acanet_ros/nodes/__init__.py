"""One class a node. The executables import them once their signal handlers are in place."""
