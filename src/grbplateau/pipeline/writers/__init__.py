"""Writers that turn results into files. They compute no results."""
