"""When a task's sandboxes go through the recording proxy, and what a download that went wrong means for a result."""
