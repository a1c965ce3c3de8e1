"""Joins the stages: config, data, training, measurement and selection."""
