from collections import Counter

import oci
import pytest
from harness.oci_sdk import Oci, entry, refused
from harness.server import Server
from oci.queue import models


def test_a_channel_lasts_from_its_first_message_to_its_last(queue):
    queue.put("nameless")
    assert queue.channels() == []
    queue.put(entry("job", "acme"))
    [message] = queue.get(channel_filter="acme")
    assert queue.channels() == ["acme"]
    queue.delete(message.receipt)
    assert queue.channels() == []


def test_a_response_never_mixes_channels(queue):
    queue.put(*[entry(channel or "nameless", channel) for channel in ("a", "b", None) * 2])
    batches = [queue.contents(limit=20) for _ in range(4)]
    assert sorted(batches[:3]) == [["a", "a"], ["b", "b"], ["nameless", "nameless"]]
    assert batches[3] == []


def test_a_flood_buys_no_better_odds(queue):
    for _ in range(10):
        queue.put(*[entry("flood", "flood")] * 20)
    queue.put(entry("quiet", "quiet"))
    picks = Counter(queue.contents(visibility_in_seconds=0)[0] for _ in range(120))
    assert min(picks["quiet"], picks["flood"]) >= 25  # Even odds miss this less than once in a billion runs.


def test_a_filter_is_exact_unless_it_ends_in_a_star(queue):
    queue.put("nameless", *[entry(channel, channel) for channel in ("ch1", "ch10", "CH1", "a+b &c%")])
    assert queue.channels(channel_filter="ch1") == ["ch1"]
    assert queue.channels(channel_filter="ch*") == ["ch1", "ch10"]
    assert queue.contents(channel_filter="ch") == queue.contents(channel_filter="c*1") == []
    assert queue.contents(channel_filter="a+b &c%") == ["a+b &c%"]
    assert [queue.contents(channel_filter="ch1", limit=20) for _ in range(2)] == [["ch1"], []]
    assert queue.contents(channel_filter="ch*") == ["ch10"]
    assert [queue.contents(channel_filter="*") for _ in range(2)] == [["CH1"], []]


def test_channels_are_listed_in_byte_order_a_page_at_a_time(queue):
    channels = ["A", "a", "b/?&", "z", "é", "😀"]
    queue.put(*[entry("job", channel) for channel in reversed(channels)])
    pages = oci.pagination.list_call_get_all_results_generator(
        queue.client.list_channels, "response", queue.id, limit=3
    )
    assert [page.data.items for page in pages] == [channels[:3], channels[3:]]


def test_stats_cover_the_queue_or_one_channel(queue):
    queue.put(entry("12345", "a"), entry("678", "a"), entry("9", "ab"), "0")
    queue.get(channel_filter="a")
    stats = queue.client.get_stats(queue.id, channel_id="a").data
    assert stats.queue == models.Stats(visible_messages=1, in_flight_messages=1, size_in_bytes=8)
    assert stats.dlq == models.Stats(visible_messages=0, in_flight_messages=0, size_in_bytes=0)
    assert stats.channel_id == "a"
    assert queue.counts() == queue.counts(consumer_group_id=queue.id) == (3, 1)
    assert queue.counts(channel_id="absent") == queue.counts(channel_id="a*") == (0, 0)


def test_a_full_channel_refuses_the_whole_put_and_no_one_elses(tmp_path):
    with Server(tmp_path, memory=True) as server:
        large = [models.LargeMessagesCapabilityDetails()]
        queue = Oci(server).create_queue(channel_consumption_limit=1, capabilities=large)
        million = entry("x" * 1_000_000, "noisy")
        for _ in range(21):  # One percent of 2 GiB is 21.47 million bytes.
            queue.put(million)
        with refused(400, "LimitExceeded", "noisy"):
            queue.put(entry("job", "quiet"), million)
        assert queue.channels() == ["noisy"]
        queue.put(entry(million.content, "quiet"))
        queue.delete(queue.get(channel_filter="noisy")[0].receipt)
        queue.put(million)


@pytest.mark.parametrize("channel", ["é" * 128 + "x", "a*", "a\nb", "\x7f"])
def test_a_bad_channel_id_is_refused(queue, channel):
    with refused(400, "InvalidParameter", "messages[0].metadata.channelId"):
        queue.put(entry("job", channel))


def test_a_queue_may_have_more_than_256_channels_and_a_page_holds_100(queue):
    for batch in range(13):
        queue.put(*[entry("job", f"{batch}-{number}") for number in range(20)])
    pages = oci.pagination.list_call_get_all_results_generator(queue.client.list_channels, "response", queue.id)
    assert [len(page.data.items) for page in pages] == [100, 100, 60]


def test_a_lowered_share_deletes_nothing_counts_what_is_in_flight_and_spares_the_queue_level(sdk, make_queue, name):
    make_queue(MaxQueueBytes=1000)
    queue = sdk.find_queue(name)
    queue.put(entry("x" * 200, "acme"))
    queue.get(visibility_in_seconds=600)
    queue.change(channel_consumption_limit=10)
    with refused(400, "LimitExceeded", "acme"):
        queue.put(entry("x", "acme"))
    queue.put("x" * 500)
    assert queue.counts() == (1, 1)
