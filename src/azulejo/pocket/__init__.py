"""The small backbone that ships with the project, and its pretraining."""
