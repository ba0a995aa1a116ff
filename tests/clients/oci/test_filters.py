import pytest
from harness.oci_sdk import entry, refused

MESSAGES = {
    "a": {"type": "order", "n": "5", "region": "eu-west"},
    "b": {"type": "Order", "n": "10.5", "my key": 'say "hi" \\'},
    "c": {"type": "refund", "n": "many", "region": "us-west", "_x-1": ""},
    "d": None,
    "e": {"n": "-9007199254740993"},
}


@pytest.fixture(scope="module")
def group(sdk):
    return sdk.create_grouped_queue().add_group()


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("", "abcde"),
        (" \r\n", "abcde"),
        (":region", "ac"),
        (":Region", ""),
        (":_x-1", "c"),
        (':type = "order"', "a"),
        (':type!="order"', "bc"),
        ('NOT :type = "order"', "bcde"),
        (":n = 5.0", "a"),
        (':n = "5.0"', ""),
        (":n != 5", "be"),
        (":n < 5", "e"),
        (":n <= 5", "ae"),
        (":n > 5", "b"),
        (":n >= 5", "ab"),
        (":n < -9007199254740992", "e"),
        ('hasPrefix(:region, "eu-")', "a"),
        ('hasSuffix(:region, "west")', "ac"),
        (r':"my key" = "say \"hi\" \\"', "b"),
        (':type = "refund" OR :region AND :n = 5', "ac"),
        ('(:type = "refund" OR :region) AND :n = 5', "a"),
        ("NOT :region AND :type", "b"),
        ("NOT (:region AND :type)", "bde"),
        pytest.param("(" * 32 + ":region" + ")" * 32, "ac", id="deepest"),
        pytest.param(':type != "' + "é" * 245 + '"', "abc", id="longest"),
    ],
)
def test_a_filter_takes_the_messages_whose_properties_match(group, text, matches):
    group.change_group(filter=text)
    group.put(*[entry(content, properties=properties) for content, properties in MESSAGES.items()])
    assert "".join(group.contents(limit=20, visibility_in_seconds=600)) == matches


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("region", "character 1: expected a key"),
        (":1st", "character 2: expected a name"),
        (":a and :b", "character 4: expected AND, OR or the end"),
        (":a AND", "character 7: expected a key"),
        ("(:a", "character 4: expected AND, OR or )"),
        (":a = order", "character 6: expected a number, or text in double quotes"),
        (':a < "b"', "character 6: expected a number"),
        (":a > inf", "character 6: expected a number"),
        (':"é" = "open', "character 8: this double quote is never closed"),
        ('hasPrefix(:a "b")', "character 14: expected a comma"),
        pytest.param("(" * 33 + ":a" + ")" * 33, "character 34: it nests more than 32 deep", id="parentheses"),
        pytest.param("NOT " * 33 + ":a", "more than 32 deep", id="nots"),
        pytest.param(":" + "a" * 256, "has 257 characters, and may have at most 256", id="long"),
    ],
)
def test_a_bad_filter_is_refused_with_its_place(group, text, complaint):
    before = group.group_model()
    with refused(400, "InvalidParameter", complaint):
        group.add_group(filter=text)
    with refused(400, "InvalidParameter", complaint):
        group.change_group(filter=text, display_name="renamed")
    assert group.group_model() == before
