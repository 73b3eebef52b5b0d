"""The pages of a workspace. Each module has a `router`."""
