"""Errors that the user can mend."""


class UserError(Exception):
    """Bad input. The message names the file, the row and the remedy; commands exit 2 with it."""


class VideoError(UserError):
    """One video, or its stored features or detections, cannot be used."""
