"""What a user asks of the phrases: their length, terms to leave out, and a controlled vocabulary."""
