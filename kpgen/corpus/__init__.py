"""Documents: the benchmark registry, downloads and readers."""
