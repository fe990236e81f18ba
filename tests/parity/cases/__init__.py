"""Op cases, one file per family. Each lists its own in `CASES`; see the harness for the form."""
