"""The web pages: rendered on the server, with every action a plain form."""
