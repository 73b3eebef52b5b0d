"""Runs shell commands, as one handler of an agent."""
