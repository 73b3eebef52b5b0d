"""The aggregates: what the events add up to. Nothing here decides, reads a clock or does I/O."""
