"""The one error that users see."""


class ProfileError(Exception):
    """Bad input or usage. The message is one paragraph that names the file and the cause."""
