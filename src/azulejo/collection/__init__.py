"""Annotations, and finding and aligning tiles."""
