"""Planning, scheduling, launching and executing jobs."""
