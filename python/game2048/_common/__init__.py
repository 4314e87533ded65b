"""Types, files, progress bars and optional dependencies, for all the other packages."""
