import copy
import pickle
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from itertools import pairwise
from zoneinfo import _zoneinfo

import pytest

from owed.calendar import zone
from owed.calendar.stretches import PROBE_SECONDS, stretch_at
from owed.errors import Invalid


def test_a_zone_is_found_in_any_letter_case():
    assert zone(" america/new_YORK ") is zone("America/New_York")
    assert zone("utc").key == "UTC"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Europe/Prage", "did you mean Europe/Prague"),
        ("New York", "did you mean America/New_York"),
        ("Europe/Tokyo", "did you mean Asia/Tokyo"),
        ("GMT+2", "use an IANA name"),
        ("CEST", "use an IANA name"),
        ("localtime", "use an IANA name"),
        ("../zones", "use an IANA name"),
        ("", "use an IANA name"),
    ],
)
def test_an_unknown_zone_is_refused_with_advice(name, advice):
    with pytest.raises(Invalid, match=advice):
        zone(name)


def test_a_local_time_can_be_copied_and_pickled():
    noon = datetime(2027, 7, 1, 12, tzinfo=zone("Europe/Prague"))
    assert copy.deepcopy(noon).tzinfo is pickle.loads(pickle.dumps(noon)).tzinfo is noon.tzinfo


@pytest.mark.parametrize("name", ["UTC", "Etc/GMT+5", "Asia/Kathmandu", "Africa/Monrovia", "Europe/Dublin"])
def test_a_stretch_holds_its_instant_and_has_the_zones_offset(name):
    for instant in range(86_400, 2_000_000_000, 9_999_991):
        stretch = stretch_at(zone(name), instant)
        assert stretch.start <= instant < stretch.end
        assert datetime.fromtimestamp(instant, zone(name)).utcoffset() == timedelta(0, stretch.offset_seconds)


def test_no_zone_changes_its_offset_twice_between_two_probes():
    for name in files("tzdata").joinpath("zones").read_text().split():
        with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
            listed = _zoneinfo.ZoneInfo.from_file(file)._trans_utc

        def offset(instant, name=name):
            return datetime.fromtimestamp(instant, UTC).astimezone(zone(name)).utcoffset()

        changes = [instant for instant in listed if instant > 0 and offset(instant - 1) != offset(instant)]
        assert all(later - earlier > PROBE_SECONDS for earlier, later in pairwise(changes)), name
