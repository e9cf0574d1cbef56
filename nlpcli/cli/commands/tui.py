import click


@click.command("tui")
def command() -> None:
    """Open the full-screen workbench."""
    from nlpcli.cli import fullscreen

    fullscreen.show()
