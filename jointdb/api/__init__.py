"""The Python API. These classes only delegate."""
