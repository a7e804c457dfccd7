"""The exceptions that users are meant to read."""


class AcanetError(ValueError):
    """Bad input or set-up. The message names the cause, so it is shown without a traceback."""


class UncalibratedError(AcanetError):
    """The camera's intrinsics are unknown or implausible, so its image cannot give metres."""
