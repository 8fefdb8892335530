"""The frames of an animation, and videos of them."""
