"""Declarations of metrics, model types and interventions, which every stage may read."""
