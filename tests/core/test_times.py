import time
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rightful.core.times import check_time_settings, parse_duration, parse_time, show_duration, show_time

MOMENT = datetime(2026, 3, 2, 14, 5, tzinfo=UTC)
EPOCH = (56 * 365 + 14 + 31 + 28 + 1) * 86_400 + 14 * 3600 + 5 * 60
MOMENTS = st.datetimes(
    datetime.fromisoformat("1001-01-01"), datetime.fromisoformat("8999-01-01"), timezones=st.just(UTC)
)


@pytest.mark.parametrize(
    ("text", "seconds", "shown"),
    [
        ("500ms", 0.5, "500 ms"),
        ("90s", 90, "90 s"),
        ("20m", 1200, "20 min"),
        ("24h", 86_400, "24 h"),
        ("1h30m", 5400, "90 min"),
        ("1.5 hours", 5400, "90 min"),
        ("7d", 7 * 86_400, "7 d"),
        ("2w", 14 * 86_400, "14 d"),
        ("1y", 365 * 86_400, "365 d"),
    ],
)
def test_durations(text, seconds, shown):
    assert parse_duration(text) == timedelta(seconds=seconds)
    assert show_duration(timedelta(seconds=seconds)) == shown


@pytest.mark.parametrize("text", ["", "20", "0s", "-5m", "1M", "1mo", "1h30", "1,5h", "9" * 30 + "y"])
def test_a_bad_duration_is_refused_with_the_fix(text):
    with pytest.raises(ValueError, match=r"Write|Give"):
        parse_duration(text)


@given(st.timedeltas(timedelta(microseconds=1), timedelta(days=99_999)))
def test_a_shown_duration_reads_back(length):
    assert parse_duration(show_duration(length)) == length


def test_seconds_are_shown_only_when_not_zero():
    assert show_time(MOMENT.astimezone(timezone(timedelta(hours=2)))) == "2026-03-02 14:05 UTC"
    assert show_time(MOMENT.replace(second=30)) == "2026-03-02 14:05:30 UTC"
    assert show_time(MOMENT.replace(microsecond=250_000)) == "2026-03-02 14:05:00.25 UTC"


@pytest.mark.parametrize(
    ("value", "format"),
    [
        ("2026-03-02T14:05:00Z", None),
        ("2026-03-02 15:05:00", None),
        ("2026-03-02T19:35:00+05:30", None),
        ("2026-03-02T09:05:00.000000999-0500", None),
        (" 2026-03-02t14:05z ", None),
        ("2026-03-02 03:05:00.000000 PM +01:00", None),
        ("2026-03-02 16:05:00 +0200 EET", None),
        ("2026-03-02T23:05+09:00[Asia/Tokyo]", None),
        ("2026-03-02 15:05 CET", None),
        ("20260302T140500Z", None),
        ("2026/3/2 15:05", None),
        ("2 Mar 2026 15:05", None),
        ("March 2nd, 2026 at 3:05\u202fPM", None),
        ("Mon, 02 Mar 2026 14:05:00 GMT", None),
        ("Mon Mar  2 14:05:00 UTC 2026", None),
        ("Mon Mar 02 2026 15:05:00 GMT+0100 (Central European Standard Time)", None),
        ("02.03.2026 15.05", "day-first"),
        ("02-Mar-26 15:05", "day-first"),
        ("2026-03-02 15:05:00", "day-first"),
        ("3/2/26 3:05 pm", "month-first"),
        (EPOCH, "epoch-s"),
        (f"{EPOCH}000", "epoch-ms"),
        (EPOCH * 1e6, "epoch-us"),
        (EPOCH * 10**9 + 999, "epoch-ns"),
        (f"{25_569 + (EPOCH + 3600) / 86_400:.10f}", "excel"),
        ("2026-02-03 15:05:00", "%Y-%d-%m %H:%M:%S"),
        (202603021505, "%Y%m%d%H%M"),
        (datetime.fromisoformat("2026-03-02 15:05"), None),
    ],
)
def test_spellings_of_one_instant_in_rome(value, format):
    moment = parse_time(value, zone="Europe/Rome", format=format)
    assert moment == MOMENT
    assert moment.tzinfo is UTC


@pytest.mark.parametrize(
    ("value", "zone", "format", "cause"),
    [
        ("01/02/2026 10:00", "UTC", None, "ambiguous.*format: day-first"),
        ("13/02/2026 10:00", "UTC", None, "ambiguous.*format: day-first"),
        ("13/02/2026 10:00", "UTC", "month-first", "not a real time.*format: month-first"),
        ("2026-03-02 14:05:00", None, None, "no time zone.*zone: UTC"),
        ("2026-10-25 02:30:00", "Europe/Rome", None, "happened twice.*zone"),
        ("2026-03-29 02:30:00", "Europe/Rome", None, "never happened.*zone"),
        ("1772460300", "UTC", None, "bare number.*format: epoch-s"),
        ("20260302", "UTC", None, "bare number"),
        ("2026-03-02 14:05 CST", "Europe/Rome", None, "abbreviation.*CST"),
        ("2026-03-02 14:05 (CST)", "Europe/Rome", None, "known spelling"),
        ("2026-03-02-05:00", "UTC", None, "known spelling"),
        ("2026-03", "UTC", None, "incomplete"),
        ("Mar 2 14:05:00", "UTC", None, "incomplete"),
        ("14:05", "UTC", None, "incomplete"),
        ("0.5", "UTC", "excel", "incomplete"),
        ("2 Okt 2026", "UTC", None, "unknown month"),
        ("2026-02-30 00:00:00", "UTC", None, "not a real time"),
        ("2026-03-02 13:05 PM", "UTC", None, "not a real time"),
        ("0001-01-01T00:00:00+01:00", None, None, "years 1000 to 9000"),
        ("9999-12-31", "UTC", None, "years 1000 to 9000"),
        (EPOCH * 1000, None, "epoch-s", "years 1000 to 9000"),
        (float("nan"), None, "epoch-s", "known spelling"),
        (True, None, "epoch-s", "not a time"),
        ("", "UTC", None, "empty"),
    ],
)
def test_a_refusal_names_the_value_and_the_cause(value, zone, format, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        parse_time(value, zone=zone, format=format)
    assert str(refusal.value).startswith(repr(value))


def test_an_abbreviation_settles_the_repeated_hour():
    summer, winter = (parse_time(f"2026-10-25 02:30 {name}", zone="Europe/Rome") for name in ("CEST", "CET"))
    assert (summer.hour, winter.hour) == (0, 1)


def test_the_local_zone_is_never_read(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        moments = [parse_time("2026-03-02 15:05", zone="+01:00"), parse_time(EPOCH, format="epoch-s")]
    time.tzset()
    assert moments == [MOMENT, MOMENT]


@pytest.mark.parametrize(
    ("zone", "format", "message"),
    [
        ("Europe/Roma", None, "Europe/Rome"),
        ("Rome", None, "Europe/Rome"),
        ("Europe", None, "not a time zone"),
        ("localtime", None, "not a time zone"),
        ("../UTC", None, "not a time zone"),
        (None, "dayfirst", "Did you mean 'day-first'"),
        (None, "%d/%m %H:%M", "incomplete"),
        (None, "%Y-%m-%d %Z", "differs between machines"),
        (None, "%Y-%m-%d %I:%M", "AM or PM"),
        (None, "%Y-%m-%d %H:%m", "not a strptime pattern"),
    ],
)
def test_bad_settings_are_refused(zone, format, message):
    with pytest.raises(ValueError, match=message):
        check_time_settings(zone, format)


@given(MOMENTS, st.integers(-14 * 60, 14 * 60))
def test_any_instant_reads_back(moment, minutes):
    microseconds = (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
    assert parse_time(moment.astimezone(timezone(timedelta(minutes=minutes))).isoformat()) == moment
    assert parse_time(show_time(moment)) == moment
    assert parse_time(str(microseconds), format="epoch-us") == moment
    assert parse_time(f"{moment:%m/%d/%Y %I:%M:%S.%f %p}", zone="UTC", format="month-first") == moment


def test_a_real_date_is_read_under_a_pattern_that_cannot_be_mistaken_for_it():
    assert parse_time("2026-03-02T14:05:00", zone="UTC", format="%d/%m/%Y %H:%M") == MOMENT
    with pytest.raises(ValueError, match="of the form"):
        parse_time("2026-03-13", zone="UTC", format="%Y-%d-%m")
