"""The viewer: a scene that is rendered live, and a page in the browser that shows and edits it."""
