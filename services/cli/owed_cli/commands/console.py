"""`owed console`"""

from owed.client import Client
from owed_cli.output import choice, emit, say


def console() -> None:
    """Print a link that signs a browser in to the console, as the token in use.

    It works once, within an hour.

    \b
    Examples:
      owed console
      xdg-open "$(owed console)"
    """
    with Client() as client:
        link = client.sign_in_link()
    if choice.json:
        emit([{"url": link}])
    else:
        say(link)
