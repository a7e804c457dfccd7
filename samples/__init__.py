"""Made-up inputs that the tests and the benchmarks share. This folder is not installed."""
