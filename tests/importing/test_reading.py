"""A file as people save it gives what a clean one gives, or a message that names the cause."""

import io
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unremember.client.importing.columns import Columns
from unremember.client.importing.dates import Ambiguous, moment_of
from unremember.client.importing.reading import rows_of
from unremember.client.importing.rows import Options, row_of

NOW = datetime(2026, 6, 1, tzinfo=UTC)
MARCH_25 = datetime(2026, 3, 25, tzinfo=UTC)
ROW = {"content": "Likes tea, not coffee", "subject": "1042", "recorded_at": "2026-03-25"}


def read(text, name="file", **options):
    """For each row, its write; or its line and what is wrong."""
    options, found = Options(**options), []
    columns = Columns(options.columns)
    for raw in rows_of(io.BytesIO(text if isinstance(text, bytes) else text.encode()), name, columns):
        try:
            found.append((raw.line, raw.fault) if raw.fault else row_of(raw.data, columns, options, NOW).item)
        except ValueError as error:
            found.append((raw.line, str(error)))
    return found


@pytest.mark.parametrize(
    "text",
    [
        'content,subject,recorded_at\n"Likes tea, not coffee",1042,2026-03-25\n',
        "\ufeffText;User ID;Created At\r\nLikes tea, not coffee;1042;25.03.2026\r\n;;\r\n",
        "Memory\nExported on Monday\n\nmemory\tuser_id\tcreatedAt\nLikes tea, not coffee\t1042.0\tMarch 25, 2026",
        "sep=|\n content | subject | created | ttl\rLikes tea, not coffee | 1042 | 1774396800000 | NULL|\r",
        json.dumps([ROW]),
        json.dumps(ROW, indent=2),
        "\ufeff" + json.dumps({"count": 1, "memories": [ROW]}, indent=1),
        json.dumps({"results": [ROW]}),
        '\n{"Text": "Likes tea, not coffee", "user_id": 1042, "created_at": 1774396800, "key": null}\r\n\r\n',
        json.dumps({"line": 3, "row": 2, "reason": "invalid", "message": "mended since", "data": ROW}),
    ],
)
def test_every_spelling_of_a_row_is_the_same_write_with_the_same_idempotency_key(text):
    [item] = read(text)

    assert (item.content, item.subject, item.recorded_at) == (ROW["content"], "1042", MARCH_25)
    assert [item] == read(json.dumps(ROW))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("content,subject,key\nfine,ana,k\nLikes tea, not coffee,ana,\n", 3, "more cells"),
        ('content,subject,expirs_at\n"two\nlines",ana,\nx,ana,2026-01-01\n', 4, 'Did you mean "expires_at"'),
        ("content,subject,user_id\nx,Re: your order,ana\n", 2, "could say whose"),
        ("content,subject\nx,1.04E+15\n", 2, "rounded"),
        ("content,subject,created_at\nx,ana,46106\n", 2, "spreadsheet"),
        ("content,subject,created_at\nx,ana,March 2026\n", 2, "not a date"),
        ("content,subject,created_at\nx,ana,25 Mar 2026 10:00 CST\n", 2, "offset"),
        (b"content,subject\nfine,ana\ncr\xe8me,ana\n", 3, "UTF-8"),
        ('[\n{"content": "fine", "subject": "ana"},\n\n {"content": "x",\n "subject": "ana", "ttl": 30}]', 4, "unit"),
        ('{"namespace": ["notes", "ana"], "key": "k", "value": {}}', 1, "--subject-part"),
    ],
)
def test_a_doubtful_row_is_rejected_with_its_line_and_the_cause(text, line, cause):
    *others, (found_line, message) = read(text)

    assert found_line == line
    assert cause in message
    assert not any(isinstance(each, tuple) for each in others)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("content,subject\nx,ana\n".encode("utf-16"), "UTF-16"),
        ("remark,who\nx,ana\n", "--column"),
        ("content,Content\nx,y\n", "two columns"),
        ('content,subject\n"open,ana\nBen is ill,ben\n', "line 2: a quoted cell"),
        ('[\n{"content": "x"},\n{"content": ', "line 3: this is not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_as_a_whole(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_other_columns_are_kept_as_metadata_unless_the_user_says_what_they_are():
    columns = {"Remark": "content", "who": "subject", "type": "metadata", "junk": "ignore"}

    [item] = read("Remark,who,subject,type,junk,team\nx,ana,Re: hello,wish,1,billing\n", columns=columns)

    assert (item.content, item.subject, item.type) == ("x", "ana", "semantic")
    assert item.metadata == {"subject": "Re: hello", "type": "wish", "team": "billing"}


def test_a_day_and_month_that_could_be_swapped_are_never_guessed():
    with pytest.raises(Ambiguous, match="--dates day-first"):
        moment_of("03/04/2026 10:00", None)
    with pytest.raises(ValueError, match="month first"):
        moment_of("25/03/2026", "month-first")

    assert (moment_of("03/04/2026", "day-first").month, moment_of("03/04/26", "month-first").month) == (4, 3)
    assert moment_of("2026/03/04", "day-first").month == 3


@pytest.mark.parametrize("text", ["2026-03-25T02:00:00+02:00", "Wed, 25 Mar 2026 02:00 GMT+2", "3/25/2026 12:00 AM"])
def test_time_zones_are_honoured_and_utc_is_the_default(text):
    assert moment_of(text, None) == MARCH_25


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789-/.:+ TZeMar", max_size=30) | st.floats() | st.integers())
def test_anything_in_a_date_column_is_a_moment_or_a_message(value):
    try:
        moment = moment_of(value, "day-first")
    except ValueError:
        return
    assert moment.tzinfo is UTC


def test_a_json_document_is_read_as_it_arrives():
    file = io.BytesIO(json.dumps({"results": [ROW] * 20_000}, indent=1).encode())

    rows = rows_of(file, "big.json", Columns({}))

    assert next(rows).data == ROW
    assert file.tell() < len(file.getvalue()) / 10
