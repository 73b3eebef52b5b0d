"""The agent: claims the runs offered to it, carries them out, and reports until it is heard."""
