"""Seeds, each env's random stream, and the global generators."""
