"""How the options of the Python API are spelled on the command line."""
