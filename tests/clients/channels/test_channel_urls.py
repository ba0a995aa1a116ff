import pytest
from harness.queues import NO_SUCH_QUEUE, Queue, bodies, channel_of, refused


@pytest.mark.parametrize(
    "selector, in_url",
    [("acme", "acme"), ("eu-*", "eu-*"), ("a~b", "a~b"), ("a/b c+%é?", "a%2Fb%20c%2B%25%C3%A9%3F")],
)
def test_a_channels_name_gives_its_url_and_creates_nothing(sqs, jobs, name, selector, in_url):
    before = jobs.attributes()
    url = f"{jobs.url}~{in_url}"
    assert sqs.get_queue_url(QueueName=f"{name}~{selector}")["QueueUrl"] == url
    assert Queue.create(sqs, f"{name}~{selector}", VisibilityTimeout=1800).url == url
    assert jobs.attributes() == before

    Queue(sqs, url).send()
    assert channel_of(jobs.receive_one()) == selector.removesuffix("*")
    assert sqs.list_queues(QueueNamePrefix=name)["QueueUrls"] == [jobs.url]


def test_a_channels_name_needs_its_queue(sqs, jobs, name):
    for absent in [f"{name}x~acme", "~acme", f"{name}~acme.fifo"]:
        for action in [sqs.get_queue_url, sqs.create_queue]:
            with refused(NO_SUCH_QUEUE):
                action(QueueName=absent)
    assert sqs.list_queues(QueueNamePrefix=name)["QueueUrls"] == [jobs.url]


def test_a_selector_is_decoded_once_in_a_url_and_never_in_a_name(sqs, jobs, name):
    for queue in [jobs.channel("%2541+/"), Queue(sqs, f"{name}~%41+/"), Queue(sqs, f"{jobs.url}%7E%2541%2B%2F")]:
        queue.send()
        assert channel_of(jobs.receive_one()) == "%41+/"


def test_a_selector_may_have_256_bytes(jobs):
    jobs.channel("%C3%A9" * 128).send()
    assert channel_of(jobs.channel("%C3%A9" * 128 + "*").receive_one()) == "é" * 128


@pytest.mark.parametrize("selector", ["", "x" * 257, "%00", "a%0Ab", "%FF", "%C3*"])
def test_a_bad_selector_is_refused_and_never_means_the_whole_queue(sqs, jobs, selector):
    jobs.send()
    with refused("InvalidParameterValue", "selector"):
        sqs.delete_queue(QueueUrl=jobs.channel(selector).url)
    assert jobs.counts() == (1, 0, 0)


@pytest.mark.parametrize(
    "selector, group, channel",
    [
        ("acme", None, "acme"),
        ("acme", "other", "acme"),
        ("eu-*", "eu-west", "eu-west"),
        ("eu-*", "us-west", "eu-"),
        ("eu-*", None, "eu-"),
        ("*", "any", "any"),
        ("*", None, None),
    ],
)
def test_where_a_send_to_a_channel_url_goes(jobs, selector, group, channel):
    parameters = {"MessageGroupId": group} if group else {}
    jobs.channel(selector).send(**parameters)
    jobs.channel(selector).send_all(["in a batch"], **parameters)
    assert [channel_of(message) for message in jobs.receive()] == [channel, channel]


@pytest.mark.parametrize("selector", ["acme", "ac*"])
def test_a_receipt_works_through_the_url_that_was_polled(orders, selector):
    polled = orders.channel(selector)
    orders.send(MessageGroupId="acme")
    polled.hide(polled.receive_one(), 0)
    polled.delete(polled.receive_one())
    assert orders.counts() == (0, 0, 0)


def test_a_channel_url_counts_its_own_messages(orders):
    orders.send()
    orders.channel("eu-1").send_all("abc")
    orders.channel("eu-1").receive_one()
    orders.channel("eu-2").send(DelaySeconds=900)
    orders.channel("us").send()
    assert orders.channel("eu-1").counts() == (2, 1, 0)
    assert orders.channel("eu-*").counts() == (2, 1, 1)
    assert orders.channel("absent").counts() == (0, 0, 0)
    assert orders.counts() == (4, 1, 1)


def test_a_channel_shares_its_queues_settings_and_cannot_change_them(make_queue):
    queue = make_queue(MaximumMessageSize=1024, DelaySeconds=900)
    acme = queue.channel("acme")
    with refused("InvalidAttributeName", "DelaySeconds"):
        acme.set(DelaySeconds=0)
    assert acme.attributes() == queue.attributes()
    with refused("InvalidParameterValue", "1024"):
        acme.send("x" * 1025)
    acme.send()
    assert acme.counts() == (0, 0, 1)


@pytest.mark.parametrize("action", ["purge_queue", "delete_queue"])
@pytest.mark.parametrize("selector, left", [("eu-1", ["eu-10", "nameless", "us"]), ("eu-*", ["nameless", "us"])])
def test_purging_or_deleting_a_channel_empties_it_and_nothing_else(sqs, orders, action, selector, left):
    orders.send("nameless")
    for channel in ["eu-1", "eu-1", "eu-10", "us"]:
        orders.send(channel, MessageGroupId=channel)
    orders.channel("eu-1").send(DelaySeconds=900)
    orders.channel("eu-1").receive_one()

    getattr(sqs, action)(QueueUrl=orders.channel(selector).url)
    assert orders.counts() == (len(left), 0, 0)
    assert sorted(orders.receive_one()["Body"] for _ in left) == left
    orders.channel("eu-1").send("again")
    assert bodies(orders.channel(selector).receive()) == ["again"]
