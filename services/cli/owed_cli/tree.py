"""The tree of commands, built as it is walked, so that starting one does not pay for the others."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any

import typer
from typer import _click as click
from typer._click.shell_completion import CompletionItem
from typer.core import TyperGroup

from owed_cli import output
from owed_cli.commands import GROUPS, SECTIONS

_COMMANDS = {words: entry for section in SECTIONS.values() for words, entry in section.items()}
_CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 110}


class _Branch(TyperGroup):
    """The commands whose words start with `prefix`."""

    prefix = ""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries(_COMMANDS))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        words = self.prefix + cmd_name
        if words in GROUPS:
            branch = _Branch(name=cmd_name, help=GROUPS[words], no_args_is_help=True, rich_markup_mode=None)
            branch.prefix = f"{words} "
            branch.params += _command("", _everywhere).params
            return branch
        if words not in _COMMANDS:
            # Typer suggests the nearest of these names.
            self.commands = dict.fromkeys(self.list_commands(ctx), self)
            return None
        module, _, function = _COMMANDS[words][0].partition(":")
        command = _command(cmd_name, getattr(import_module(f"owed_cli.commands.{module}"), function))
        command.params += _command("", _everywhere).params
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in ({"Commands": _COMMANDS} if self.prefix else SECTIONS).items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:10}", text) for name, text in self._summaries(section).items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        summaries = self._summaries(_COMMANDS).items()
        names = [CompletionItem(name, help=text) for name, text in summaries if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def _summaries(self, section: dict[str, tuple[str, str]]) -> dict[str, str]:
        return {
            (name := words.removeprefix(self.prefix).split()[0]): GROUPS.get(self.prefix + name, summary)
            for words, (_, summary) in section.items()
            if words.startswith(self.prefix)
        }


def root() -> click.Command:
    app = typer.Typer(cls=_Branch, no_args_is_help=True, rich_markup_mode=None, context_settings=_CONTEXT)
    app.callback()(_owed)
    command = typer.main.get_command(app)
    command.params[:0] = _command("", _everywhere).params
    return command


def _command(name: str, function: Callable[..., Any]) -> click.Command:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name)(function)
    return typer.main.get_command(app)


def _choose_json(chosen: bool | None) -> None:
    if chosen:
        output.choice.json = True


def _choose_workspace(name: str | None) -> None:
    if name == "":  # An unset shell variable must not fall back on another workspace.
        raise typer.BadParameter("the name is empty")
    if name:
        os.environ["OWED_WORKSPACE"] = name


def _print_version(asked: bool | None) -> None:
    if asked:
        from importlib.metadata import version

        output.say(f"owed {version('owed')}")
        raise typer.Exit


def _everywhere(
    json: Annotated[
        bool | None,
        typer.Option(
            "--json", callback=_choose_json, expose_value=False, help="Print one JSON object a line."
        ),
    ] = None,
    workspace: Annotated[
        str | None,
        typer.Option(
            "--workspace",
            "-w",
            metavar="NAME",
            callback=_choose_workspace,
            expose_value=False,
            help="Default: OWED_WORKSPACE, or `default`.",
        ),
    ] = None,
) -> None:
    """The options that every command takes, before or after its name."""


def _owed(
    version: Annotated[
        bool | None,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version."),
    ] = None,
) -> None:
    """A cron scheduler that knows what it still owes.

    \b
    Examples:
      owed dev jobs.yaml                  run everything here
      owed status                         what is owed, and the command that settles it
      owed run daily-update 2025-09-02    recover one period
      owed COMMAND --help                 more, with examples
    """
