"""The demo's jobs, with the keys of a job file."""

from typing import Any

from owed_cli.demo.publisher import AGENT

ZONE = "Europe/Prague"
COMMAND_AGENT = "local"

JOBS: dict[str, dict[str, Any]] = {
    "daily-update": {
        "description": "Publishes the day's update on the site.",
        "schedule": "0 6 * * *",
        "timezone": ZONE,
        "catch_up": "every",
        "destinations": {
            "site": {"agent": AGENT, "handler": "publish", "reconcile": "look_up", "complete_at": "visible"}
        },
    },
    "newsletter": {
        "description": "Mails the week's newsletter. Sending it twice would be worse than sending it late.",
        "schedule": "0 8 * * wed",
        "timezone": ZONE,
        "catch_up": "once",
        "destinations": {
            "mail": {
                "agent": AGENT,
                "handler": "send_newsletter",
                "reconcile": "look_up",
                "complete_at": "accepted",
            }
        },
    },
    "invoices": {
        "description": "Sends each business day's invoices to the bank and to the archive.",
        "schedule": "0 18 * * *",
        "timezone": ZONE,
        "catch_up": "every",
        "calendar": {"weekdays": ["mon", "tue", "wed", "thu", "fri"], "holidays": "CZ"},
        "destinations": {
            "bank": {"agent": COMMAND_AGENT, "command": 'echo "Sent the invoices of $OWED_PERIOD_DATE"'},
            "archive": {"agent": COMMAND_AGENT, "command": 'echo "Filed the invoices of $OWED_PERIOD_DATE"'},
        },
    },
    "exchange-rates": {
        "description": "Stores the exchange rates every half hour.",
        "schedule": "*/30 * * * *",
        "timezone": ZONE,
        "catch_up": "every",
        "agent": COMMAND_AGENT,
        "command": 'echo "Stored the rates of $OWED_PERIOD ($OWED_TRIGGER)"',
    },
}
