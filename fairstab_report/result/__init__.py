"""The stored format: the records that the stages fill in, and how they are written and read."""
