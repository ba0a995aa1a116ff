"""The work of whoever is on call, in a large dead-letter queue."""

from harness.haystack import find_needles
from harness.server import Server


def test_among_50000_dead_letters_one_is_found_and_redriven_and_another_removed(tmp_path):
    with Server(tmp_path) as server:
        find_needles(server, "orders", 50_000)
