"""A painter of synthetic tiles."""
