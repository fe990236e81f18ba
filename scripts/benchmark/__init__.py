"""The sections of scripts/bench. They need only Python's standard library."""
