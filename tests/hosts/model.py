"""Plays the model for a real client: its first turn runs one shell command, and its second ends."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def messages_api(command):
    start = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {}}
    piece = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    if command is None:
        start, piece = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
    usage = {"usage": {"input_tokens": 1, "output_tokens": 1}}
    message = {"id": f"m{not command}", "model": "m", "role": "assistant", "content": [], **usage}
    yield "message_start", {"message": message}
    yield "content_block_start", {"index": 0, "content_block": start}
    yield "content_block_delta", {"index": 0, "delta": piece}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if command else "end_turn"}, **usage}
    yield "message_stop", {}


def responses_api(command):
    if command:
        call = {"call_id": "t1", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
        yield "response.output_item.done", {"item": {"type": "function_call", **call}}
    yield "response.completed", {"response": {"id": "r"}}


def gemini_api(command):
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    content = {"role": "model", "parts": [call if command else {"text": "Finished."}]}
    yield "", {"candidates": [{"content": content, "finishReason": "STOP"}]}


class Model(ThreadingHTTPServer):
    def __init__(self, api, command):
        super().__init__(("127.0.0.1", 0), Turn)
        self.api, self.commands = api, [command]
        #: Everything that the client sent after the call.
        self.heard = ""
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Turn(BaseHTTPRequestHandler):
    def do_POST(self):
        model, request = self.server, self.rfile.read(int(self.headers["Content-Length"])).decode()
        model.heard += "" if model.commands else request
        command = model.commands.pop() if model.commands and json.loads(request).get("tools") else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, data in model.api(command):
            lines = [f"event: {name}"] * bool(name) + [
                f"data: {json.dumps(data | {'type': name} if name else data)}"
            ]
            self.wfile.write("\n".join([*lines, "", ""]).encode())

    def log_message(self, *arguments):
        pass
