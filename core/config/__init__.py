"""What a user has asked for: settings, options, comments, and which files and tools to use."""
