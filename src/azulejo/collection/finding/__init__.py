"""Finding tiles in a photo that has no corners."""
