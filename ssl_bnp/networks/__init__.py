"""The default method's neural networks, in NumPy, and the file that holds their parameters."""
