"""The agent that runs shell commands."""

from owed_agent.commands import command_agent

__all__ = ["command_agent"]
