"""The read side: the only part of the ledger that other services may import."""
