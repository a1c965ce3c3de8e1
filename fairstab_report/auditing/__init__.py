"""Joins the stages: config, data, training, metrics, selection and result."""
