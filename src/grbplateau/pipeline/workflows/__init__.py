"""One module for each command other than `run`: read, compute and write, in that order."""
