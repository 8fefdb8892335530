"""Ptex files, which hold an image for each face of a mesh (Burley and Lacewell 2008)."""
