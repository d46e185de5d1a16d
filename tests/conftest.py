"""A throw-away machine for each test: a project, a home folder and a system root."""

import contextlib
import http.server
import json
import os
import subprocess
import sys
import threading
import time

import pytest
from hypothesis import settings

from layerperm import Engine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class World:
    def __init__(self, root):
        self.root = root.resolve()
        self.project = self.root / "code" / "app"
        self.home = self.root / "home"
        self.system = self.root / "system"
        for folder in (self.home, self.system, self.project / ".git"):
            folder.mkdir(parents=True)
        self.write(".git/HEAD", "ref: refs/heads/main\n")
        self.options = ["--home", str(self.home), "--system-root", str(self.system)]

    def write(self, name, content=""):
        """Write a file, by its path from the project or an absolute one."""
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def policy(self, layer, text):
        """Write the TOML of `enterprise`, `org`, `project`, `claude` or `user`, after its version line."""
        paths = {
            "project": "layerperm.toml",
            "claude": ".claude/layerperm.toml",
            "user": self.home / ".claude/layerperm.toml",
        }
        return self.write(
            paths.get(layer, self.system / f"etc/layerperm/{layer}.toml"), f"version = 1\n{text}"
        )

    def settings(self, name=".claude/settings.json", **permissions):
        return self.write(name, json.dumps({"permissions": permissions}, indent=2))

    def engine(self, **options):
        roots = {"project": self.project, "home": self.home, "system_root": self.system}
        return Engine.load(**roots | {"trust_project": True} | options)

    def bash(self, command, **options):
        return self.engine(**options).resolve("Bash", {"command": command})

    def cli(self, *arguments, input="", env=None, options=None):
        """Run the real command in the project. `options` replaces `--home` and `--system-root`."""
        options = self.options if options is None else options
        return subprocess.run(
            [sys.executable, "-m", "layerperm", *map(str, arguments), *map(str, options)],
            cwd=self.project,
            input=input,
            env={**os.environ, "HOME": str(self.home), **(env or {})},
            capture_output=True,
            text=True,
            timeout=120,
        )


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def _private_machine(tmp_path_factory):
    """Admin files must not be group-writable, and no test may depend on the real user's settings."""
    mask = os.umask(0o022)
    with pytest.MonkeyPatch.context() as patch:
        home = str(tmp_path_factory.mktemp("account"))
        patch.setenv("HOME", home)
        patch.delenv("CLAUDE_CONFIG_DIR", raising=False)
        patch.setattr("layerperm.policy.loading.account_home", lambda: home)
        yield
    os.umask(mask)


@pytest.fixture
def server():
    """A web server on loopback that gives every request its `status` and `reply`, after its `delay`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            made.requests.append((self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))))
            time.sleep(made.delay)
            with contextlib.suppress(ConnectionError):
                self.send_response(made.status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(made.reply)

        do_GET = do_POST = answer

        def log_message(self, *arguments):
            pass

    made = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    made.url = f"http://127.0.0.1:{made.server_port}/"
    made.requests, made.status, made.reply, made.delay = [], 200, b"", 0
    threading.Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
    yield made
    made.shutdown()
    made.server_close()
