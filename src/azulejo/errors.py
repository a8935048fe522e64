"""The one error that users see without a traceback."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message names it and says what to do."""
