"""The commands. Each calls one workflow, prints its result, and returns its failure count.

Commands import their workflows when they run, so that `--help` starts quickly.
"""
