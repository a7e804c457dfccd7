"""The one exception that users are meant to read."""


class AcanetError(ValueError):
    """Bad input or set-up. The message names the cause, so it is shown without a traceback."""
