"""Reads preprocessed C++ as declarations, to tell what an edit reaches and to cut slices."""
