"""Reading and writing files: video, annotations, features and the cache."""
