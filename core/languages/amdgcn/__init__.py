"""AMD assembly as a source."""
