"""The package's one exception."""


class Error(Exception):
    """Any failure. `status` names its kind, such as "invalid_argument" or "unsupported"."""

    # Tracebacks and pickles then use the public name.
    __module__ = "winnow"

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[1])
