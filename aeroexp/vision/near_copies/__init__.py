"""Finding the images that belong together: copies, and frames of one clip."""
