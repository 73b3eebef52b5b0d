"""PostgreSQL: the event log, its projections and their migrations."""
