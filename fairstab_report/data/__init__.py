"""From a file or a DataFrame to typed arrays, groups and splits."""
