"""What the tests and the benchmarks share: cohorts, and driving the app in a browser."""
