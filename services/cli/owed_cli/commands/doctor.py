"""`owed doctor`"""

from collections import Counter

import typer

from owed_cli.examination import examine
from owed_cli.output import Cell, Tinted, choice, emit, say, table
from owed_cli.wording import counted

_MARKS = {
    "ok": Tinted("✓ ok", "green"),
    "warning": Tinted("! warning", "yellow"),
    "fault": Tinted("✗ fault", "red"),
}


def doctor() -> None:
    """Say what is wrong with this installation, and how to mend it. Exits 1 on a fault.

    It asks the console, and looks at the servers itself where it knows their addresses, so it also works
    when Owed is down. It changes nothing.

    \b
    Examples:
      owed doctor
      owed doctor --json | jq 'select(.verdict != "ok")'
    """
    checks = examine()
    verdicts = Counter(check.verdict for check in checks)
    if choice.json:
        emit(checks)
    else:
        rows: list[list[Cell]] = []
        for check in checks:
            rows.append([_MARKS[check.verdict], check.check, check.detail])
            if check.remedy:
                rows.append(["", "", Tinted(f"→ {check.remedy}", "cyan")])
        table((), rows)
        say("")
        say(f"{counted(verdicts['fault'], 'fault')}, {counted(verdicts['warning'], 'warning')}.")
    if verdicts["fault"]:
        raise typer.Exit(1)
