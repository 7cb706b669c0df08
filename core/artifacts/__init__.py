"""What is made from generated code, whichever language it came from."""
