"""Writes docs/commands.md from the commands' own help: python docs/make_commands.py"""

from pathlib import Path

import click

from nlpcli.cli.root import cli

PAGE = Path(__file__).with_name("commands.md")


def sections(context):
    command = context.command
    yield f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from sections(click.Context(command.get_command(context, name), context, name))


def page():
    root = click.Context(cli, info_name="nlpcli", terminal_width=100, **cli.context_settings)
    opening = "# Commands\n\nEach command's `--help`. `python docs/make_commands.py` writes this page.\n"
    return "\n".join([opening, *sections(root)])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
