"""What a database says, as plain JSON: its events with every default filled in, and its periods."""

from pydantic import TypeAdapter

from owed.commands import Selection


def contents(reader, log):
    events = [
        {
            "of": event.originator_id,
            "type": event.TOPIC,
            **TypeAdapter(type(event)).dump_python(event, mode="json"),
        }
        for _, event in log.read(0, 10_000)
    ]
    periods = [
        {"workspace": workspace.name, **row.model_dump(mode="json")}
        for workspace in reader.workspaces()
        for row in reader.periods(workspace.name, Selection(job="*"), expand=False, limit=10_000).items
    ]
    return {"events": events, "periods": periods}


def narrowed(found, like):
    """`found`, less the keys that a later release has added."""
    if isinstance(found, dict) and isinstance(like, dict) and like:
        return {key: narrowed(found[key], like[key]) for key in like if key in found}
    if isinstance(found, list) and isinstance(like, list) and len(found) == len(like):
        return [narrowed(*pair) for pair in zip(found, like, strict=True)]
    return found
