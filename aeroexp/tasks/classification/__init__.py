"""Give each image one or more labels."""
