"""The Excel add-in for Windows: its VBA, the Python that answers it, and its installation."""
