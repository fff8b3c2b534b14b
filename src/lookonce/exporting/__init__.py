"""Writing a model in other programs' formats, and checking what was written."""
