"""The search for a better model: what it tries, how it judges that, and what it keeps."""
