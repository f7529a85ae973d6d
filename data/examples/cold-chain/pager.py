"""A stand-in for a pager, which prints each alarm that is posted to it: `python pager.py PORT`."""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Pager(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        alarm = self.rfile.read(int(self.headers["Content-Length"]))
        print(alarm.decode().strip(), flush=True)
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Pager).serve_forever()
