"""What every room uses: spans, edits, diagnostics, digests and source text."""
