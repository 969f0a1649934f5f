"""The ``texseg`` command. Each subcommand is imported when it is used, so that ``--help`` is quick."""

import importlib
import sys
from collections.abc import Sequence

import click

from texseg import __version__
from texseg.cli import console

# Each command's module, and its line in the help.
COMMANDS = {
    "demo": ("demo", "Segment a mosaic of photographs, and score the result."),
    "segment": ("labelling", "Split each image into regions of uniform texture."),
    "fit": ("fit", "Learn one set of classes from many images."),
    "apply": ("labelling", "Label images with the classes of a saved model."),
    "features": ("features", "Write an image's feature maps."),
    "score": ("score", "Score labels against the truth."),
    "compare": ("compare", "Show the methods side by side on one HTML page."),
    "info": ("info", "Show how a file is read, and the run that made it."),
}
INTERRUPTED = 130  # what a shell reports after Ctrl-C


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(importlib.import_module(f"{__name__}.{COMMANDS[cmd_name][0]}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Start with: texseg segment photo.png -o labels.png",
)
@click.version_option(__version__, message="texseg %(version)s")
@click.option("--debug", is_flag=True, help="Show tracebacks, and other libraries' warnings.")
def texseg(debug: bool) -> None:
    """Split an image or volume into regions of uniform texture, with no training data."""
    if debug:
        console.show_everything()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Whatever goes wrong is told in one line."""
    # Given a list, click leaves wildcards alone. Given None, it expands them where the shell has not.
    given = None if arguments is None else list(arguments)
    command = ["texseg", *(sys.argv[1:] if given is None else given)]
    with console.messages():
        try:
            return texseg.main(given, "texseg", standalone_mode=False, obj=command) or 0
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            return error.exit_code
        except click.UsageError as error:
            console.complain(error.format_message())
            return error.exit_code
        except click.Abort:
            console.tell("Stopped.")
            return INTERRUPTED
        except Exception as error:
            console.complain(console.explain(error))
            return 1
