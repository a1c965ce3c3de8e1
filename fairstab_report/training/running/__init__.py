"""Where jobs are answered from: the cache, or a pool of workers."""
