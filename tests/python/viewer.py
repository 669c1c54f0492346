"""Running `sigmill view`, and asking it things."""

import http.client
import json
import signal
import subprocess
import time
from contextlib import closing, contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
from program import command


class Viewer:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        assert self.address, process.stderr.read()
        parts = urlsplit(self.address)
        self.port = parts.port
        self.token = parse_qs(parts.query)["token"][0]

    def path(self, route, **parameters):
        return f"{route}?{urlencode({'token': self.token} | parameters)}"

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120))

    def fetch(self, path, headers=(), method="GET", body=None):
        with self.connect() as connection:
            connection.request(method, path, body, dict(headers))
            reply = connection.getresponse()
            return reply, reply.read()

    def json(self, route, status=200, **parameters):
        reply, body = self.fetch(self.path(f"/api/{route}", **parameters))
        assert reply.status == status, body
        return json.loads(body)

    def array(self, route, **parameters):
        """The values, and the reply's headers."""
        reply, body = self.fetch(self.path(f"/api/{route}", **parameters))
        assert reply.status == 200, body
        shape = [int(size) for size in reply.headers["Sigmill-Shape"].split(",")]
        return np.frombuffer(body, reply.headers["Sigmill-Type"]).reshape(shape), reply.headers

    def view(self, **parameters):
        return self.array("view", **parameters)[0]

    def await_pyramid(self):
        while (progress := self.json("progress"))["built"] < 1:
            assert progress["error"] is None
            time.sleep(0.02)


@contextmanager
def viewing(*words, **options):
    """It must end cleanly too, which under the sanitizers means that it leaked nothing."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command("view", *words, "--no-browser"), **pipes, **options) as process:
        try:
            yield Viewer(process)
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0, process.stderr.read()
        finally:
            process.kill()


def envelope(samples, width):
    starts = np.arange(width) * samples.shape[1] // width
    return np.stack([f.reduceat(samples, starts, axis=1) for f in (np.fmin, np.fmax)], axis=2)
