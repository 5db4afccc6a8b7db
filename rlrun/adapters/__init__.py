"""Any Gymnasium environment, as the agent meets it."""
