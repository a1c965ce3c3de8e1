"""From figures to statuses, a ranking and a recommendation."""
