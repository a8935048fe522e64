"""What decides each step's result, with files named by their content. Planning imports these, so they stay light."""
