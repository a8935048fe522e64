"""Measures of images, the style space and CSCI."""
