"""The rules on generated code, a file each."""
