"""Figures and pages, from tables and images only."""
