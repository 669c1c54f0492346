"""The operations on arrays that have no name in SciPy. Users find them in `sigmill` itself."""
