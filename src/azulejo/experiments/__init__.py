"""The experiments, one module each: `Settings`, `plan` and `analyse`. Planning imports them, so `analyse` imports
the statistics and the plotting itself.
"""
