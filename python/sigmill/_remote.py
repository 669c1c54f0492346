"""A client of the HTTP interface of `sigmill view`."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPMessage
from itertools import groupby
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
from numpy.typing import NDArray

from ._description import Channel, Channels, Description, find_channels
from ._ops.arguments import whole
from ._pyramid import Overview
from ._timeline import Annotation, Gap, Mark
from ._types import real_type

# The viewer's limit on the rows times the columns of one reply.
_MOST_CELLS = 1 << 22

# Keeps a request's list of channels within what the server reads as headers.
_MOST_CHANNELS = 2048

# A long view is asked for in steps of about this long, so a silent connection means a lost one.
_WAIT_MILLISECONDS = 1000


def _channel_list(channels: list[int]) -> str:
    """As in 0-15,20."""
    runs = groupby(enumerate(channels), lambda entry: entry[1] - entry[0])
    members = ([channel for _, channel in run] for _, run in runs)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in members)


class RemoteViewer(Overview):
    """The recording that a `sigmill view` shows, by the address that it printed.

    Through an SSH tunnel, give that address with the tunnel's port. Only columns cross the
    network. `stages` is text that replaces the stages of its command line. A viewer that is silent
    for `timeout` seconds gives a TimeoutError. Threads may share the object.
    """

    def __init__(
        self, address: str, *, stages: str | None = None, timeout: float | None = 60.0
    ) -> None:
        parts = urlsplit(address.strip())
        tokens = parse_qs(parts.query).get("token")
        if parts.scheme != "http" or not parts.hostname or not tokens:
            raise ValueError(
                "address must be as 'sigmill view' printed it: http://127.0.0.1:PORT/?token=TOKEN"
            )
        if not isinstance(stages, str | None):
            raise TypeError(f"stages is {stages!r}; it must be text, such as 'highpass:300'")
        self._host, self._port, self._token = parts.hostname, parts.port or 80, tokens[0]
        self._timeout = timeout
        self._scene = {} if stages is None else {"stages": stages}
        info = self._json("info", **self._scene)
        self._name: str = info["name"]
        self._description = Description(
            (Channel(one["name"], unit=one["unit"], kind=one["kind"]) for one in info["channels"]),
            rate=info["sample_rate"],
            samples=info["samples"],
            stored_type=info["dtype"],
            history=info["stages"],
        )

    @property
    def description(self) -> Description:
        """The stages' result. Its channels have their names, units and kinds alone."""
        return self._description

    @property
    def name(self) -> str:
        """The recording's file name."""
        return self._name

    @property
    def built(self) -> float:
        """The share of the pyramid that is built, for the stages of the viewer's command line."""
        state = self._json("progress")
        if state["error"]:
            raise RuntimeError(f"{self._place}: {state['error']}")
        return float(state["built"])

    def welch(
        self,
        nperseg: int = 256,
        *,
        start: int | None = None,
        stop: int | None = None,
        channels: Channels | None = None,
    ) -> tuple[NDArray[np.float64], NDArray[Any]]:
        """The frequencies and [channels, bins] of scipy.signal.welch, computed by the viewer.

        A complex signal is not detrended. The range may hold 2^27 values over all channels.
        """
        part, chosen = self._part(start, stop), find_channels(self.channel_names, channels)
        segment = whole("nperseg", nperseg, 1, 1 << 20)
        frequencies = np.fft.fftfreq if self.dtype.kind == "c" else np.fft.rfftfreq
        bins = np.asarray(frequencies(segment, 1 / (self.rate or 1.0)), np.float64)
        power = np.empty((len(chosen), len(bins)), real_type(self.dtype))
        for first in range(0, len(chosen), _MOST_CHANNELS):
            some = slice(first, first + _MOST_CHANNELS)
            power[some] = self._array("spectrum", part, chosen[some], segment=segment)[0]
        return bins, power

    def _fill(self, out: NDArray[Any], part: range, channels: list[int], exact: bool) -> None:
        parts, width = len(out) // len(channels), out.shape[1]
        step = min(_MOST_CELLS // (parts * width), _MOST_CHANNELS)
        asked = {"width": width, "exact": int(bool(exact)), "wait": _WAIT_MILLISECONDS}
        for first in range(0, len(channels), step):
            some, rows = channels[first : first + step], out[first * parts : (first + step) * parts]
            column = 0
            while column < width:
                columns, headers = self._array("view", part, some, column=column, **asked)
                rows[:, column:] = columns[:, column:]
                column = int(headers["Sigmill-Finished"])

    def _marks(self, part: range) -> list[Mark]:
        reply = self._json("annotations", first=part.start, count=len(part), **self._scene)
        return [
            Gap(one["onset"], one["duration"]) if one["text"] is None else Annotation(**one)
            for one in reply["annotations"]
        ]

    @property
    def _place(self) -> str:
        """Messages leave out the token."""
        return f"the viewer at {self._host}:{self._port}"

    def _fetch(self, route: str, parameters: dict[str, Any]) -> tuple[bytes, HTTPMessage]:
        """Not by urllib, which would hand the token to a proxy, and follow redirections."""
        query = urlencode({"token": self._token, **parameters})
        try:
            with closing(HTTPConnection(self._host, self._port, self._timeout)) as connection:
                connection.request("GET", f"/api/{route}?{query}")
                reply = connection.getresponse()
                body = reply.read()
        except TimeoutError:
            raise TimeoutError(f"{self._place} was silent for {self._timeout} seconds") from None
        except (OSError, HTTPException) as error:
            raise ConnectionError(
                f"{self._place} gave no answer ({type(error).__name__}); check that it is running, "
                "and its tunnel open"
            ) from error
        is_json = reply.headers.get_content_type() == "application/json"
        if reply.status == 200 and (is_json or "Sigmill-Shape" in reply.headers):
            return body, reply.headers
        if not is_json or "error" not in (refusal := json.loads(body)):
            raise ConnectionError(f"{self._place} answered as another program does; check the port")
        kind = {400: ValueError, 403: PermissionError}.get(reply.status, RuntimeError)
        raise kind(f"{self._place}: {refusal['error']}")

    def _json(self, route: str, **parameters: Any) -> Any:
        return json.loads(self._fetch(route, parameters)[0])

    def _array(
        self, route: str, part: range, channels: list[int], **parameters: Any
    ) -> tuple[NDArray[Any], HTTPMessage]:
        chosen = {"first": part.start, "count": len(part), "channels": _channel_list(channels)}
        body, headers = self._fetch(route, {**self._scene, **chosen, **parameters})
        shape = [int(size) for size in headers["Sigmill-Shape"].split(",")]
        dtype = np.dtype(headers["Sigmill-Type"]).newbyteorder("<")
        return np.frombuffer(body, dtype).reshape(shape), headers

    def __repr__(self) -> str:
        return f"<RemoteViewer of {self._name!r} at {self._host}:{self._port}: {self._summary()}>"
