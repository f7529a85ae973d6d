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


def fines() -> str:
    """Fines in the columns of the public road traffic log. Every rule is broken, and the last fine is collected."""
    header = (
        "case_id,activity,lifecycle,resource,timestamp,amount,article,dismissal,expense,lastsent,matricola,"
        "notificationtype,paymentamount,points,totalpaymentamount,vehicleclass,activity_instance_id,.order"
    )
    ticket = {"resource": 7, "amount": 40.0, "article": 7, "dismissal": "NIL", "points": 0, "vehicleclass": "A"}
    create = "Create Fine", ticket | {"totalpaymentamount": 0.0}
    send = "Send Fine", {"expense": 12.5}
    notify = "Insert Fine Notification", {"lastsent": "P", "notificationtype": "P"}
    penalty = "Add penalty", {"amount": 80.0}
    appeal = "Insert Date Appeal to Prefecture", {}
    dismiss, forward = (("Send Appeal to Prefecture", {"dismissal": code}) for code in ("#", "NIL"))
    result = "Receive Result Appeal from Prefecture", {}
    refer = "Send for Credit Collection", {}

    def pay(total: float) -> tuple[str, dict]:
        return "Payment", {"paymentamount": str(total).replace(".", ""), "totalpaymentamount": total}

    served = [(30, send), (40, notify)]
    cases = [
        [(0, pay(40.0))],
        [(90, send), (95, pay(52.5))],
        [(91, send)],
        [(151, send)],
        [*served, (99, penalty)],
        [*served, (50, pay(52.5)), (100, penalty), (100, appeal)],
        [*served, (100, penalty), (101, appeal), (110, forward), (200, result), (400, refer)],
        [(30, send), (400, refer)],
        [*served, (100, penalty), (120, pay(92.5)), (400, refer)],
        [*served, (60, appeal), (100, penalty), (110, dismiss), (400, refer)],
        [*served, (60, appeal), (100, penalty), (110, forward), (400, refer)],
        [*served, (100, penalty), (120, pay(40.0)), (400, refer)],
    ]
    lines = [header]
    for number, steps in enumerate(cases, 1):
        for day, (activity, values) in [(0, create), *steps]:
            time = datetime(2024, 1, number, tzinfo=UTC) + timedelta(days=day)
            row = {"case_id": f"F{number}", "activity": activity, "lifecycle": "complete", **values}
            row |= {"timestamp": f"{time:%Y-%m-%dT%H:%M:%SZ}", "activity_instance_id": len(lines), ".order": len(lines)}
            lines.append(",".join(str(row.get(column, "")) for column in header.split(",")))
    return "\n".join(lines) + "\n"


def _table(header: str, rows: list[tuple[object, ...]]) -> str:
    """Each row starts with its minutes after the start."""
    lines = [[f"{START + timedelta(minutes=minutes):%Y-%m-%dT%H:%MZ}", *map(str, rest)] for minutes, *rest in rows]
    return "\n".join([header, *map(",".join, lines)]) + "\n"


def tickets() -> str:
    return _table("at,account,severity", [(0, "account-1", 2), (20, "account-2", 4), (45, "account-1", 3)])


def visits() -> str:
    """The first account, which has tickets, and the third, which has none, each try the product."""
    rows = [(60, "web:102", "pricing", ""), (70, "web:103", "pricing", ""), (80, "web:103", "trial", 5)]
    return _table("at,account,page,seats", [*rows, (90, "web:101", "pricing", ""), (110, "web:101", "trial", 40)])


def cold_chain() -> str:
    """Two hours of three fridges. The second's door is left open, and later the third's sensor is silent for a time."""
    noise = random.Random(5)
    rows = []
    for minutes in range(0, 120, 5):
        for fridge in ("fridge-1", "fridge-2", "fridge-3"):
            celsius = noise.gauss(4.5, 0.3)
            if fridge == "fridge-2" and 20 < minutes <= 50:
                celsius += (minutes - 20) / 4
            if fridge != "fridge-3" or not 75 < minutes < 110:
                rows.append((minutes, fridge, f"{celsius:.1f}"))
    return _table("at,fridge,celsius", rows)


INPUTS = {
    "cold-chain/readings.csv": cold_chain,
    "sales-support/tickets.csv": tickets,
    "sales-support/visits.csv": visits,
    "fines/fines.csv": fines,
    "machine-health/readings.csv": machine_health,
    "print-farm/reports.jsonl": print_farm,
}

if __name__ == "__main__":
    for name, make in INPUTS.items():
        (EXAMPLES / name).write_text(make(), "utf-8")
