import pytest
from key_tables import PAGE, Key, Op, declared_ops, updated

SHARED = Key("from", "a format", "the format of x", is_required=True)
OLD = Op("old", "an op with a section", [SHARED], ["`x`"], ["`x`"], [])
NEW = Op("l2norm", "x * a", [SHARED, Key("eps", "a number", "|x|'s floor")], ["`x`"], ["`x`"], [])
TEXT = """<!-- generated: ops -->
<!-- end generated -->

## old

<!-- generated: keys of old -->
<!-- end generated -->
"""


def test_the_tables_of_keys_are_up_to_date():
    text = PAGE.read_text()
    assert text == updated(text, declared_ops()), "docs/ops.md is stale: run ./dev docs"


def test_a_new_op_gets_a_section_with_its_own_keys():
    text = updated(TEXT, [OLD, NEW])
    index, section = text.split("## l2norm\n")
    assert "| [`l2norm`](#l2norm) | x \\* a |" in index
    assert "| `from` (required) | a format | the format of x |" in index
    assert "| `eps` | a number | \\|x\\|'s floor |" in section
    assert "Keys described above: `from`." in section
    assert updated(text, [OLD, NEW]) == text


def test_a_table_of_an_op_that_is_gone_is_an_error():
    with pytest.raises(ValueError, match="no op 'old'"):
        updated(TEXT, [NEW])
