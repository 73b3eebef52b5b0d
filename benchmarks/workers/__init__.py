"""The processes in which handlers run. The peers' run in their own environment, which lacks Owed."""
