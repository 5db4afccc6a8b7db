"""The command line: parses arguments and prints. Heavy imports wait until they are needed."""
