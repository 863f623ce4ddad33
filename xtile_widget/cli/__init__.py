"""The `xtile` command. Only the standard library is imported until there is work to do."""

import io
import os
import sys
from importlib import import_module

from xtile_widget.cli.arguments import parse


def main(argv: list[str] | None = None) -> int:
    _write_any_character()
    arguments = parse(sys.argv[1:] if argv is None else argv)
    from xtile_widget.cli.output import check_outputs, complain
    from xtile_widget.core.errors import InputError

    try:
        check_outputs(arguments)
        import_module(f"xtile_widget.cli.{arguments.command}").run(arguments)
    except InputError as error:
        complain(error, arguments)
        return 1
    except KeyboardInterrupt:
        print("xtile: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Without this, Python complains as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def _write_any_character() -> None:
    """Windows gives redirected output a code page that lacks χ and ≤."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
