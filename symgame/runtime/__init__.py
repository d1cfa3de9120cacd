"""What any long computation needs: its options, memory, progress, files and tracebacks."""
