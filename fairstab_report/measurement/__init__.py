"""From outputs to figures with intervals."""
