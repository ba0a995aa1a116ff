"""Reads /metrics, as Prometheus would."""

import base64
import urllib.request


def scrape(server, login=None):
    headers = {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"} if login else {}
    request = urllib.request.Request(f"{server.url}/metrics", headers=headers)
    return urllib.request.urlopen(request, context=server.certificate and server.tls()).read().decode()


def values_in(text):
    pairs = [line.rsplit(" ", 1) for line in text.split("\n") if line and not line.startswith("#")]
    assert len(pairs) == len(dict(pairs))
    return {series: float(value) for series, value in pairs}
