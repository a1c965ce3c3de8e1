"""What is done with a finished audit: gate, diff, verify, store and index."""
