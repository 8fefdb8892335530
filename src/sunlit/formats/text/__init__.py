"""What the readers of OBJ, MTL and PLY share: quick parsing of large texts."""
