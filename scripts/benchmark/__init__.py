"""The sections of scripts/bench. Without the peers, they need only Python's standard library."""
