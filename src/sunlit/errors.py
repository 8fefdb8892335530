"""How Sunlit reports input that it cannot use, or can use only with a caveat."""


class SceneError(ValueError):
    """A scene, a file or an option is wrong. The message says where and why."""


class SceneWarning(UserWarning):
    """The input can be rendered, but probably not as its author meant."""


class FieldError(SceneError):
    """One field of a scene object is wrong. Readers restate it in their format's own words."""

    def __init__(self, field: str, requirement: str, value: object) -> None:
        super().__init__(field, requirement, value)
        self.field = field
        self.requirement = requirement
        self.value = value

    def __str__(self) -> str:
        return f"{self.field} must be {self.requirement}, not {self.value}"


class ShaderError(SceneError):
    """A user's shader is wrong, at this line of this file. The message shows the code there."""

    def __init__(self, message: str, file: str = "", line: int = 0) -> None:
        super().__init__(message, file, line)
        self.file = file
        self.line = line

    def __str__(self) -> str:
        return str(self.args[0])

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in the place of a traceback."""
        return [f"ShaderError: {self}"]
