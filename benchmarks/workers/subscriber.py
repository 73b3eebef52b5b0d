"""A subscriber to the whole feed, which notes when it sees each event."""

import owed
from benchmarks.workers.control import obey_in_background, starts

if __name__ == "__main__":
    obey_in_background()
    for event in owed.subscribe("bench"):
        starts.note((event.time, event.position))
