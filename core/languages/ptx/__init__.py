"""Sources that are PTX already."""
