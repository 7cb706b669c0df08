"""Compiles only the kernels that an edit reaches: drafts for `watch`, and parts for an editor."""
