"""The errors that the sandbox raises to whoever controls it."""


class SandboxError(Exception):
    """The sandbox cannot do what was asked. The message is one line, fit to show a user."""


class NotSettled(SandboxError):
    pass
