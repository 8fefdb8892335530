"""What the readers of XML scenes share: elements that know their line, and values in them."""
