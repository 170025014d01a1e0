"""Files in and out: images, video, boxes, source code, the cache, downloads."""
