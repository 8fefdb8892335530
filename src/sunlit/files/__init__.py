"""Opening inputs and replacing outputs, whatever their format."""
