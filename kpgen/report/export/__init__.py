"""The user's table with its keyphrases, as CSV, xlsx or JSON Lines."""
