"""Puts a frozen policy in force, or takes it out, such that a reader sees the old or the new whole."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from layerperm.files import digest, write_atomically, write_cache
from layerperm.model import Layer, Refused
from layerperm.policy import admin, snapshot
from layerperm.policy.editing import content_of, exclusively, make_public_folder
from layerperm.policy.locking import manifest
from layerperm.policy.locking.freezing import Files, parts_folder
from layerperm.policy.place import Place

_READ_ONLY = 0o444


class Store:
    """The admin folder of one machine."""

    def __init__(self, system_root: str) -> None:
        self.root = os.path.realpath(system_root)
        self.folder = admin.own_folder(self.root)

    def place(self) -> Place:
        return Place(self.root, self.root, self.root, climb=False)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Every change happens in here, one at a time."""
        if os.geteuid() not in (0, os.stat(self.root).st_uid):
            raise Refused(f"{self.folder} is for the machine's administrator; run this with sudo")
        make_public_folder(self.folder)
        if fault := admin.unsafe(self.folder, self.place()):
            raise Refused(f"{self.folder}: {fault}")
        # On a folder that all can open, any user could hold the lock and keep updates out.
        os.makedirs(turn := f"{self.folder}/.turn", 0o700, exist_ok=True)
        with exclusively(turn):
            yield
            self._write_snapshots()

    def states(self, layer: Layer) -> list[dict[str, Any]]:
        return manifest.parse(content_of(f"{self.folder}/{layer}.lock")) or []

    def last_serial(self, layer: Layer) -> tuple[int, str]:
        """The highest serial that the layer has had, and that policy's digest. It outlasts the manifest."""
        path = f"{self.folder}/{layer}.serial"
        try:
            record = json.loads(content_of(path) or '{"version": 1, "serial": 0, "digest": ""}')
            return int(record["serial"]), record["digest"]
        except (ValueError, KeyError, TypeError):
            raise Refused(f"{path}: it is damaged; remove it, if the bundle is surely the newest") from None

    def state(self, layer: Layer) -> dict[str, Any] | None:
        """What was recorded of the locked policy that is in force."""
        main = f"{layer}.toml"
        now = digest(content_of(f"{self.folder}/{main}")) if os.path.isfile(f"{self.folder}/{main}") else ""
        states = [state for state in self.states(layer) if state["files"].get(main) == now]
        return states[-1] if states else None

    def install(
        self, layer: Layer, files: Files, serial: int | None = None, signer: str | None = None
    ) -> str:
        """Returns the name under which a file that `lock` did not write was kept, if there was one."""
        old, kept = self.state(layer), self._keep_stranger(layer)
        digests = {name: digest(text.encode()) for name, text in files.items()}
        new = {"files": digests, "serial": serial, "signer": signer, "locked": datetime.now(UTC).isoformat()}
        for name in files.keys() - {f"{layer}.toml"}:
            make_public_folder(f"{self.folder}/{parts_folder(layer)}")
            self.write(name, files[name])
        if serial:
            record = {"version": 1, "serial": serial, "digest": digests[f"{layer}.toml"]}
            self.write(f"{layer}.serial", json.dumps(record) + "\n")
        before = [old] if old else self.states(layer) or [{"files": {}}]
        self._record(layer, [*before, new])
        self.write(f"{layer}.toml", files[f"{layer}.toml"])
        self._record(layer, [new])
        self._drop_parts(layer, but=files)
        return kept

    def remove(self, layer: Layer) -> str:
        """Returns the same as `install`."""
        kept = self._keep_stranger(layer)
        self._record(layer, [*self.states(layer), {"files": {}}])
        Path(self.folder, f"{layer}.toml").unlink(missing_ok=True)
        self._drop_parts(layer, but={})
        os.unlink(f"{self.folder}/{layer}.lock")
        return kept

    def _keep_stranger(self, layer: Layer) -> str:
        main = f"{self.folder}/{layer}.toml"
        if self.state(layer) or not os.path.isfile(main):
            return ""
        return shutil.copyfile(main, f"{main}.replaced-{time.time_ns() // 10**6}")

    def write(self, name: str, text: str) -> None:
        write_atomically(f"{self.folder}/{name}", text.encode(), _READ_ONLY)
        # After a power cut the files must be there in the order that they were written.
        descriptor = os.open(os.path.dirname(f"{self.folder}/{name}"), os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)

    def _record(self, layer: Layer, states: list[dict[str, Any]]) -> None:
        record = {"version": manifest.VERSION, "states": states}
        self.write(f"{layer}.lock", json.dumps(record, indent=2) + "\n")

    def _drop_parts(self, layer: Layer, but: Files) -> None:
        for path in Path(self.folder, parts_folder(layer)).glob("*"):
            if f"{parts_folder(layer)}/{path.name}" not in but:
                path.unlink()

    def _write_snapshots(self) -> None:
        folder = admin.snapshot_folder(self.root)
        make_public_folder(folder)
        wanted = {
            snapshot.path_of(folder, source.path, admin=True): source.compiled
            for source in admin.admin_sources(self.place())
            if not any(problem.broken for problem in source.problems)
        }
        for path, compiled in wanted.items():
            write_cache(path, compiled, _READ_ONLY)
        for stale in Path(folder).iterdir():
            if str(stale) not in wanted:
                stale.unlink()

    def inventory(self) -> list[dict[str, Any]]:
        """For each locked layer: its digest, serial, signer and age. One that is not intact has none."""
        found = []
        for layer in admin.ADMIN_LAYERS:
            if os.path.lexists(f"{self.folder}/{layer}.lock"):
                state = self.state(layer) or {}
                age = time.time() - datetime.fromisoformat(state["locked"]).timestamp() if state else 0
                found.append(
                    {"layer": layer, "digest": state.get("files", {}).get(f"{layer}.toml")}
                    | {key: state.get(key) for key in ("serial", "signer", "locked")}
                    | {"age_seconds": round(age) if state else None}
                )
        return found
