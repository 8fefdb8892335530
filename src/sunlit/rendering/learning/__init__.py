"""Learning between rounds: from the notes of one term's paths to the lesson for the next."""
