import numpy as np
import pytest

from rlrun.errors import UserError
from rlrun.runs.tables import read_columns, read_table

WRITTEN = "step,loss,seconds\n1000,,0.5\n2000,-1.25,12.75\n"
COLUMNS = ["step", "loss", "seconds"]
VALUES = [[1000, np.nan, 0.5], [2000, -1.25, 12.75]]


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "train.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        WRITTEN,
        "\ufeff" + WRITTEN.replace("\n", "\r\n"),
        WRITTEN.replace("\n", "\r"),
        WRITTEN.replace(",", ";"),
        WRITTEN.replace(",", "\t"),
        WRITTEN.replace(",", ";").replace(".", ","),
        WRITTEN.replace("\n", ",,\n"),
        WRITTEN.rstrip(),
        'step,loss,seconds\n1000,,"0,5"\n2000,"-1,25","12,75"\n',
        "seconds,step,loss\n0.5,1000,\n12.75,2000,-1.25\n",
        "step,loss,seconds\n\n1000,,0.5\n,,\n2000,-1.25,12.75\n,,\n\n",
        "step,loss,seconds\n2000,-1.25,12.75\n1000,,0.5\n",
        'My run\n\n"Step", Loss ,seconds\n1000, , 0.5\n2000, -1.25, 12.75\n',
        "step,loss,seconds,remarks\n1000,,0.5,warm-up\n2000,-1.25,12.75,\n",
    ],
)
def test_a_table_saved_again_gives_the_same_numbers(save, text):
    table = read_table(save(text), COLUMNS)
    np.testing.assert_array_equal(table.to_numpy(), VALUES)
    assert table["step"].dtype == np.int64


def test_rewriting_what_was_read_changes_no_digit(save):
    values = np.random.default_rng(0).normal(size=100).tolist()
    text = "step,loss\n" + "".join(f"{step},{value}\n" for step, value in enumerate(values))
    assert read_table(save(text)).to_csv(index=False, lineterminator="\n") == text


@pytest.mark.parametrize("tail", ["3", "3000,", "3000,-7", "3000,-7\n"])
def test_a_cut_last_line_is_left_out_with_a_warning(save, tail):
    warnings = []
    np.testing.assert_array_equal(read_table(save(WRITTEN + tail), warn=warnings.append), VALUES)
    assert "train.csv is cut in its last line" in warnings[0]


def test_only_a_missing_final_newline_casts_doubt_on_the_last_cell(save):
    warnings = []
    read_table(save(WRITTEN), warn=warnings.append)
    assert not warnings
    read_table(save(WRITTEN[:-2]), warn=warnings.append)
    assert "last seconds may be cut" in warnings[0]


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_header_alone_is_an_empty_numeric_table(save, ending):
    path = save("step,loss,seconds" + ending)
    table = read_table(path)
    assert list(table) == read_columns(path) == COLUMNS
    assert table.empty
    assert all(dtype.kind in "if" for dtype in table.dtypes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("step,lss\n1,2\n", "no column loss. Did you mean lss"),
        ("step,loss,loss\n1,2,3\n", "two columns named loss"),
        ("step,loss\n1,0.5\n\n2,#DIV/0!\n", "line 4: loss is '#DIV/0!'"),
        ("step,loss\n1,0,5\n2,0,25\n", "line 2 has more cells"),
        ("step,loss\n1,5\n2,0,25\n", "line 3"),
        ('step,loss\n"1,000",0.5\n', "line 2: step is '1,000'"),
        ("step;loss;seconds\n1.000;2;0,5\n", "line 2: seconds is '0,5'"),
        ("step,loss\n1,2\n,3\n", "line 3: step is not a whole number"),
    ],
)
def test_a_damaged_or_ambiguous_table_is_refused_by_name(save, text, cause):
    with pytest.raises(UserError, match=rf"train\.csv.*{cause}"):
        read_table(save(text), ["loss"])


def test_another_encoding_is_refused_with_the_fix(save):
    with pytest.raises(UserError, match="save it as UTF-8"):
        read_table(save(WRITTEN, "utf-16"))
