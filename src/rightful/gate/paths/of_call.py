"""The one place that works out which paths a call touches, and whether it reads or writes them."""

from collections.abc import Iterable

from rightful.gate.paths.disk import Disk
from rightful.gate.paths.site import Site
from rightful.gate.paths.touches import Access, Touches


def touches_of(site: Site, *, guesses: Iterable[str] = ()) -> Touches:
    """Work out what a call touches, from what its site lists and from other texts that may be paths."""
    disk = Disk(site)
    touches = Touches(disk)
    for path in site.reads:
        touches.add(path, disk.cwd, Access.READS)
    for path in site.writes:
        touches.add(path, disk.cwd, Access.WRITES)
    for path in guesses:
        touches.add(path, disk.cwd, Access.UNKNOWN)
    for search in site.searches:
        touches.add_search(search)
    if site.scripts:
        # Most calls run no script, and the hook must start quickly.
        from rightful.gate.paths.scripts import add_script

        for script in site.scripts:
            add_script(touches, script)
    return touches
