"""Writes the examples' inputs. They are made up, from fixed seeds: `python data/generate.py`."""

import json
import math
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"
START = datetime(2026, 3, 2, 8, tzinfo=UTC)


def machine_health() -> str:
    """A daily cycle with noise, and on the third day a fall of 20 degrees."""
    noise, lines = random.Random(1), ["timestamp,value"]
    for step in range(432):
        fall = min(20, 2.5 * (step - 380)) if 380 < step < 400 else 0
        value = 88 + 2 * math.sin(step / 144 * math.tau) + noise.gauss(0, 0.8) - fall
        lines.append(f"{START + timedelta(minutes=10 * step):%Y-%m-%d %H:%M:%S},{value:.1f}")
    return "\n".join(lines) + "\n"


def print_farm() -> str:
    """One good print, one with a fault, and one whose heater fails. One serial is mistyped, one reading absurd."""
    noise, reports = random.Random(2), []
    for printer, (serial, target) in enumerate([("SN-0041", 215), ("SN-0042", 245), ("SN-0043", 215)]):
        for minute in range(30):
            report = {"nozzle_temper": min(target, 25 + 80 * minute) + noise.randint(-2, 2)}
            if minute == 0:
                report |= {"gcode_state": "IDLE", "layer_num": 0, "print_error": 0, "hms": []}
            elif minute == 1:
                report["gcode_state"] = "RUNNING"
            elif minute % 4 == 0:
                report["layer_num"] = str(minute // 4)
            if printer == 0 and minute == 9:
                report["nozzle_temper"] = 6553.5
            if printer == 1 and minute == 14:
                report = {"gcode_state": "PAUSE", "print_error": 1207, "hms": [{"code": 7}]}
            if printer == 2 and minute > 21:
                report["nozzle_temper"] -= 9 * (minute - 21)
            time = int((START + timedelta(minutes=minute, seconds=printer)).timestamp() * 1000)
            named = "SN-0O41" if (printer, minute) == (0, 5) else serial
            reports.append({"t_ms": time, "serial": named, "payload": {"print": {"msg": min(minute, 1), **report}}})
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in sorted(reports, key=lambda r: r["t_ms"]))


INPUTS = {"machine-health/readings.csv": machine_health, "print-farm/reports.jsonl": print_farm}

if __name__ == "__main__":
    for name, make in INPUTS.items():
        (EXAMPLES / name).write_text(make(), "utf-8")
