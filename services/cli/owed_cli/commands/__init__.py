"""Every command, by the words that call it.

To add one, write a Typer function in a module of this package and give it a line here. Only the module of
the command that is called gets imported. `--json` and `--workspace` are added to every command.
"""

SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Start": {
        "dev": ("dev:dev", "Run everything on this machine, and apply a job file."),
        "demo": ("demo:demo", "Recover a missing Tuesday in a throwaway installation."),
        "serve": ("serve:serve", "Run the services."),
        "infra up": ("infra:up", "Start the local servers in the background."),
        "infra down": ("infra:down", "Stop the local servers. Their data stays."),
        "infra env": ("infra:env", "Print the local servers' settings."),
        "agent run": ("agent_run:run", "Run commands as an agent."),
        "agent list": ("agent_list:agents", "Show which agents are online, and which have an account."),
    },
    "Define jobs": {
        "apply": ("apply:apply", "Create and update the jobs of a job file."),
        "next": ("next:preview", "Preview a schedule, without a server."),
        "import crontab": ("job_files:crontab", "Print a job file made from a crontab."),
        "schema": ("job_files:schema", "Print the job file's JSON Schema."),
        "pause": ("job_controls:pause", "Pause jobs."),
        "resume": ("job_controls:resume", "Resume paused jobs."),
        "remove": ("job_controls:remove", "Remove jobs. Their history and debts stay."),
    },
    "Look": {
        "status": ("status:status", "Show what is owed, and what to do about it."),
        "console": ("console:console", "Print a link that signs a browser in to the console."),
        "jobs": ("jobs:jobs", "List the jobs, or show one with its versions."),
        "periods": ("periods:periods", "List a job's periods."),
        "show": ("show:show", "Show one period, with every attempt and decision."),
        "logs": ("logs:logs", "Print the output of a period's attempt."),
        "events": ("events:events", "Print the ledger's feed."),
        "asyncapi": ("events:asyncapi", "Print the feed's AsyncAPI document."),
    },
    "Settle what is owed": {
        "run": ("settle:run", "Recover a period, or start a manual run."),
        "kill": ("settle:kill", "Stop an attempt."),
        "reconcile": ("settle:reconcile", "Find out, or state, whether an effect happened."),
        "dispose": ("decide:dispose", "Decide that a period will not be performed."),
        "reopen": ("decide:reopen", "Take back a disposition."),
        "content": ("decide:content", "Pin or replace one period's content."),
        "plan create": ("plans:create", "Draft a plan. Nothing runs until it is released."),
        "plan list": ("plans:plans", "List the plans."),
        "plan show": ("plans:show", "Show a plan and its progress."),
        "plan amend": ("plans:amend", "Change a draft."),
        "plan release": ("plans:release", "Carry out a plan."),
        "plan cancel": ("plans:cancel", "Cancel what a plan has not started."),
    },
    "Administer": {
        "workspace list": ("workspaces:workspaces", "List the workspaces."),
        "workspace create": ("workspaces:create", "Create a workspace."),
        "workspace set": ("workspaces:set_limit", "Change a workspace's run time limit."),
        "workspace suspend": ("workspaces:suspend", "Stop all of a workspace's jobs."),
        "workspace resume": ("workspaces:resume", "End a suspension."),
        "token create": ("tokens:create", "Make a token, and print it once."),
        "token list": ("tokens:tokens", "List the tokens."),
        "token revoke": ("tokens:revoke", "Revoke a token."),
        "doctor": ("doctor:doctor", "Say what is wrong with this installation, and how to mend it."),
        "alert test": ("alerts:send_test", "Send a test message to the receivers of alerts."),
        "agent add": ("accounts:add_agent", "Give an agent its own broker account, and print its URL once."),
        "agent revoke": ("accounts:revoke_agent", "Delete an agent's broker account."),
        "subscriber add": ("accounts:add_subscriber", "Give a subscriber a read-only broker account."),
        "subscriber list": ("accounts:subscribers", "List the subscribers, with positions and accounts."),
        "subscriber revoke": ("accounts:revoke_subscriber", "Delete a subscriber's broker account."),
        "health": ("health:health", "Exit 0 if a service is at work, for health checks."),
        "audit": ("upkeep:audit", "Check that every period has exactly one answer."),
        "replay": ("upkeep:replay", "Rebuild the projections from the events."),
        "restored": ("upkeep:restored", "Declare that the database came from a backup."),
        "set-aside": ("upkeep:set_aside", "List the messages that the ledger could not use."),
    },
}

GROUPS = {
    "infra": "Start and stop the local PostgreSQL and RabbitMQ.",
    "agent": "Run and manage agents.",
    "import": "Turn a crontab into a job file.",
    "plan": "Recover many periods, in order and at a pace.",
    "workspace": "Manage workspaces.",
    "alert": "Test the receivers of alerts.",
    "token": "Manage API tokens.",
    "subscriber": "Manage the feed's subscribers.",
}
"""The first words of the commands that have two."""
