"""A purpose over rain gauges, in several versions, and another that reads the same rows."""

from functools import cache

from support import minute, parse

_WEATHER = """
purpose: weather
version: "{version}"
events:
  reading:
    time: at
    entity: {{from: station, register: true}}
    fields: {{rain: number}}
    {key}
evidence:
  gauge: {{of: reading, trust: 0.9, fresh-for: 30m}}
claims:
  raining: {{of: gauge, supports: "?rain > 0"}}
meaning:
  axes:
    wet: {{value: "?rain", range: [0, 100]}}
actions:
  close: {{when: "?wet > 3", reversibility: irreversible, approval: operator}}
"""
_FROST = """
purpose: frost
version: "1"
events:
  reading:
    time: at
    entity: {from: station, register: true}
    fields: {temp: number}
evidence:
  thermometer: {of: reading, trust: 0.9}
claims:
  freezing: {of: thermometer, supports: "?temp < 0"}
meaning:
  axes:
    cold: {value: "-?temp", range: [-50, 50]}
"""


@cache
def weather(version="1", *, keyed=False):
    return parse(_WEATHER.format(version=version, key="key: slot" if keyed else ""))


@cache
def frost():
    return parse(_FROST)


def row(at, station, rain, temp=5, **more):
    return {"at": minute(at).isoformat(), "station": station, "rain": rain, "temp": temp, **more}
