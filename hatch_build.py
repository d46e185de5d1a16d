"""Packs the program facts into the wheel, so that no call has to parse or validate them."""

import shutil
import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackFacts(BuildHookInterface):
    folder = None

    def initialize(self, version, build_data):
        if version == "editable":  # a source tree packs its facts whenever they change
            return
        sys.path.insert(0, self.root)
        from layerperm.analysis.programs.catalogue import pack

        self.folder = tempfile.mkdtemp()
        packed = Path(self.folder, "facts.packed")
        packed.write_bytes(pack())
        build_data["force_include"][str(packed)] = "layerperm/analysis/programs/facts.packed"
        build_data["force_include"][str(Path(self.root, "policies"))] = "layerperm/policies"

    def finalize(self, version, build_data, artifact_path):
        if self.folder:
            shutil.rmtree(self.folder)
