"""Reading and writing images and tables, atomically."""
