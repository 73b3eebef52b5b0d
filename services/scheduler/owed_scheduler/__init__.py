"""Knows the time: tells the ledger which jobs have fallen due."""
