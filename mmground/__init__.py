"""Find what a sentence describes in a video: when it happens, and who does it."""
