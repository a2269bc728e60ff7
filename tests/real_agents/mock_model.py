"""A scripted stand-in for the model APIs that coding-agent CLIs talk to.

    python -m tests.real_agents.mock_model [--port 8765] [--log prompts.jsonl] [--dump DIR]

Listens on 127.0.0.1 only; standard library only. Speaks Anthropic Messages,
OpenAI Responses, OpenAI chat completions and Gemini generateContent.
`mock_script` lists the keywords that pick a reply.
"""

import argparse
import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.real_agents.mock_apis import APIS, anthropic_message, gemini_chunk
from tests.real_agents.mock_script import ERROR_TYPES, new_id, script

_log_lock = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def record(self, **entry):
        if self.server.log_path:
            with _log_lock, open(self.server.log_path, "a") as log:
                print(json.dumps({"t": time.time(), **entry}), file=log)

    def send_json(self, obj, status=200):
        data = json.dumps(obj).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def send_events(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        # Codex takes a plan's limits from these.
        for name, percent, minutes in (("primary", 42.5, 300), ("secondary", 85, 10080)):
            self.send_header(f"x-codex-{name}-used-percent", percent)
            self.send_header(f"x-codex-{name}-window-minutes", minutes)
            self.send_header(f"x-codex-{name}-reset-at", int(time.time()) + minutes * 30)
        self.end_headers()
        for event in events:
            if isinstance(event, str):
                frame = f"data: {event}\n\n"
            else:
                name = f"event: {event['type']}\n" if "type" in event else ""
                frame = f"{name}data: {json.dumps(event)}\n\n"
            self.wfile.write(frame.encode())

    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()

    def do_GET(self):
        self.send_json({"object": "list", "data": [], "models": []})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.split("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            return self.send_json({"input_tokens": 10, "totalTokens": 10})
        found = next((api for suffix, api in APIS.items() if path.endswith(suffix)), None)
        if found is None:
            return self.send_json({"error": {"message": "not mocked"}}, 404)
        api, parse, stream = found
        req = parse(body)
        req.wants_json = any(body.get(k, {}).get("format") for k in ("output_config", "text"))
        reply = script(req)
        self.record(
            api=api,
            side=req.is_side,
            prompt=req.prompt,
            texts=req.texts,
            tool_result=req.tool_result,
            tools=req.tools,
        )
        if self.server.dump_dir:
            with open(os.path.join(self.server.dump_dir, new_id(api) + ".json"), "w") as out:
                json.dump(body, out, indent=1)
        time.sleep(reply.silent)
        try:
            if reply.status != 200:
                self.send_json(
                    {
                        "type": "error",
                        "error": {
                            "type": ERROR_TYPES.get(reply.status, "api_error"),
                            "code": reply.status,
                            "message": f"mock error {reply.status}",
                        },
                    },
                    reply.status,
                )
            elif path.endswith(":generateContent"):
                self.send_json(gemini_chunk({"text": reply.text}, last=True))
            elif api == "anthropic" and not body.get("stream"):
                self.send_json(anthropic_message(body, [{"type": "text", "text": reply.text}], "end_turn"))
            else:
                self.send_events(stream(body, reply))
        except (BrokenPipeError, ConnectionResetError):
            self.record(api=api, client_hung_up=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", type=int, default=8765, help="0 picks a free port")
    parser.add_argument("--log", help="append one JSON line per request to this file")
    parser.add_argument("--dump", help="write every request body into this directory")
    args = parser.parse_args()
    if args.dump:
        os.makedirs(args.dump, exist_ok=True)
    server = ThreadingHTTPServer(("127.0.0.1", args.port), Handler)
    server.log_path, server.dump_dir = args.log, args.dump
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
