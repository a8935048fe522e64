"""The page on which a user corrects a sheet, and the server behind it."""
