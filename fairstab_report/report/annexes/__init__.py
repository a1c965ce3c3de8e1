"""One module for each rule: what it asks for, where this report has it, and what it lacks."""
