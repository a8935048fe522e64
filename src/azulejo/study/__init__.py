"""From the config and the sheet to a plan of jobs. Quick, and free of torch."""
