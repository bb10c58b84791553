"""jointdb timed beside pyAgrum and pgmpy. Run `python -m benchmarks FOLDER`; docs/performance.md has the method."""
