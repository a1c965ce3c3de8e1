"""From a dataset and splits to each candidate's outputs."""
