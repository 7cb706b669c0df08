"""Ways to look at an artifact: its code with blocks marked, its SASS, and its flow graph."""
