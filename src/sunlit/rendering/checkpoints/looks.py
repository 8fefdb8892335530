"""The look: a version for the picture that a scene gives."""

LOOK = 2
