"""The run folder. Nothing outside this package knows its layout."""
