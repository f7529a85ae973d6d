"""The command's entry point. It imports late, so that Ctrl-C ends it quietly even while it starts."""

import gc
import sys


def main() -> None:
    gc.set_threshold(50_000)  # Imports and batches keep what they make, so frequent collections find nothing.
    try:
        if sys.argv[1:2] == ["gate"]:
            from rightful.integrations.claude_code import process as hooking

            if arguments := hooking.usual_arguments(sys.argv[1:]):
                hooking.run_hook(**arguments)
        from rightful import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Python would search every object for cycles as it ends.


if __name__ == "__main__":
    main()
