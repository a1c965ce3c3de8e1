"""The interventions that catalog/models.py declares."""
