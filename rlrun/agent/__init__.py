"""The learner: replay, the TD rule, schedules and networks. No files and no printing."""
