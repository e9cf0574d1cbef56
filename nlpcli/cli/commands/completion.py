import click

from nlpcli.cli import options, output


@click.command(
    "completion",
    epilog=options.examples(
        'eval "$(nlpcli completion bash)"     # in ~/.bashrc',
        'eval "$(nlpcli completion zsh)"      # in ~/.zshrc',
        "nlpcli completion fish > ~/.config/fish/completions/nlpcli.fish",
    ),
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that gives a shell tab completion."""
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    output.write_text(
        completer(context.find_root().command, {}, "nlpcli", "_NLPCLI_COMPLETE").source() + "\n"
    )
