"""Auditing a set-up. It needs no store and no network."""

import io
from collections.abc import Iterable
from pathlib import Path

from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.gate.policy import load_policy
from rightful.harness.audit import Audit, audit
from rightful.harness.policy import starter
from rightful.harness.runs import report
from rightful.harness.service.runs import paths, read_runs
from rightful.harness.settings.loader import load_setup
from rightful.ledger.declarations.trees import tree_of
from rightful.ledger.session import Session


class Auditing:
    def __init__(self, session: Session) -> None:
        self._session = session

    @staticmethod
    def audit(*files: File, since: File | None = None, runs: File | Iterable[File] = ()) -> Audit:
        """Grade the tools in these files, and the whole. `since` is a policy to compare their definitions with.

        `runs` are files of recorded runs, and give the trust surface.
        """
        policy = load_policy(since) if since else None
        setup, logs = load_setup([Path(file) for file in files]), paths(runs)
        return audit(setup, report(read_runs(logs), setup).used if logs else None, policy)

    @staticmethod
    def write_policy(*files: File, to: File) -> None:
        """Write a starter gate policy for these files. No file is replaced."""
        from ruamel.yaml import YAML

        text, writer = io.StringIO(), YAML(typ="safe", pure=True)
        writer.default_flow_style, writer.width = False, 1000
        policy = starter(load_setup([Path(file) for file in files]))
        # Left unescaped, U+0085 would be read back as a line break, and others would hide from a reviewer.
        writer.allow_unicode = all(name.isprintable() for name in policy.tools)
        writer.dump(tree_of(policy), text)
        try:
            with Path(to).open("x", encoding="utf-8") as stream:
                stream.write("# Each mode is allow, ask or deny. Read a tool's definition before you allow it.\n")
                stream.write(text.getvalue())
        except FileExistsError:
            raise BadInput("exists", f"{to} exists already. Compare with it by --since, or name another.") from None
        except OSError as error:
            raise BadInput("unwritable", f"Cannot write {to}: {error.strerror}.") from None
