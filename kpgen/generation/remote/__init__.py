"""What the openai back end needs to know about servers: how to reach, ask and read them."""
