"""What the user describes: plain, immutable dataclasses that check their own fields."""
