"""Broker accounts for agents and subscribers."""
