"""One module per rule: read what earlier jobs wrote, call a stage, write the results."""
