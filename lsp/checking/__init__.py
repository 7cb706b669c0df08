"""`ptxbuild check` on a workspace folder, for the files that are not open."""
