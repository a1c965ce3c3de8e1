"""One module per part of the report. Each gives a template its tables, charts and sentences."""
