"""The command's entry point. It imports late, so that Ctrl-C ends it quietly even while it starts."""

import gc
import sys

_INTERRUPTED = 130  # As a shell reports SIGINT.


def main() -> None:
    """Run the command that the process's arguments name."""
    gc.set_threshold(50_000)  # Imports and batches keep what they make, so frequent collections find nothing.
    try:
        if sys.argv[1:2] == ["gate"]:
            _exit_through_hook_if_asked()
        from rightful.cli import main as run_command

        run_command()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # Python would search every object for cycles as it ends.


def _exit_through_hook_if_asked() -> None:
    """Run `gate hook` without Typer, if its arguments are the usual ones. It starts before each of an agent's calls."""
    from rightful.integrations.coding_agents import process

    arguments = process.usual_arguments(sys.argv[1:])
    if arguments:
        process.run_hook(**arguments)


if __name__ == "__main__":
    main()
