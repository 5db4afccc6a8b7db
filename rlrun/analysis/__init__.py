"""Statistics and figures from run folders. Never imports torch."""
