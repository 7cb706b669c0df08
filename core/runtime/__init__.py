"""The means to get work done: the caches, turns on the processor, cancellation and programs."""
