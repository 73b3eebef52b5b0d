"""How the long-lived commands start, watch and stop their parts."""
