"""Alerts: `deciding` says what a receiver is told and when, `wording` how, and `sending` takes it there."""
