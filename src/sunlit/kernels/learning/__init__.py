"""What a render learns about its scene, and how paths use it.

Paths write `notes`, from which `rendering.learning` fits a `Cache`. Later paths ask it for
`advice`: how many rays to send, where to guide them, and which lights to choose.
"""
