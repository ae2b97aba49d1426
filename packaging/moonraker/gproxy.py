"""A Moonraker component that runs each uploaded G-code file through gproxy.

Link this file into moonraker/components, and add to moonraker.conf:

    [gproxy]
    flags: --material PLA
"""

from __future__ import annotations

import shlex
import shutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..confighelper import ConfigHelper

# gproxy's last line in a file that it has changed.
MARKER = r"^; rewritten by gproxy, format (?P<version>\d+)"


class Gproxy:
    def __init__(self, config: ConfigHelper) -> None:
        server = config.get_server()
        program: str = config.get("path", "gproxy")
        flags: list[str] = shlex.split(config.get("flags", ""))
        timeout_s: float = config.getfloat("timeout", 600.0, above=0.0)

        if shutil.which(program) is None:
            server.add_warning(f"[gproxy]: cannot run {program}, so uploads are not gated. Set 'path'.")
        storage = server.lookup_component("file_manager").get_metadata_storage()
        if not hasattr(storage, "register_gcode_processor"):
            server.add_warning("[gproxy]: this Moonraker has no file processors, so uploads are not gated. Update it.")
            return
        storage.register_gcode_processor(
            "gproxy",
            {
                "name": "gproxy",
                "command": [program, "rewrite", "--in-place", *flags, "--", "{gcode_file_path}"],
                "timeout": timeout_s,
                "ident": {"regex": MARKER, "location": "footer"},
            },
        )


def load_component(config: ConfigHelper) -> Gproxy:
    return Gproxy(config)
