import pytest

from cogan_lib import load_data
from cogan_lib.data import celeba
from cogan_lib.data.named import install

OFFICIAL = "3\nBald Smiling \n000001.jpg -1  1\n000002.jpg  1  1\n000007.jpg -1 -1\n"
CSV = "image_id,Bald,Smiling\n000001.jpg,-1,1\n000002.jpg,1,1\n000007.jpg,-1,-1\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "list.txt").write_bytes(text.encode())
        return celeba.read_list(tmp_path / "list.txt")

    return read


@pytest.mark.parametrize(
    "text",
    [
        OFFICIAL,
        "\ufeff" + OFFICIAL.replace("\n", "\r\n\r\n").replace(" ", "\t"),
        CSV,
        CSV.replace(",", ";").replace("-1", "0").rstrip(),
        ',image_id,Bald,Smiling\n0,"1.jpg",-1,1\n1,"2.jpg",1.0,1\n2,"faces/7.png",-1,-1\n,,,\n',
    ],
)
def test_the_list_as_people_pass_it_on(read, text):
    assert read(text).to_dict() == {"Bald": {1: 0, 2: 1, 7: 0}, "Smiling": {1: 1, 2: 1, 7: 0}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no UTF-8 rows"),
        (OFFICIAL[:-4], "picture 7 doesn't have 2"),
        (OFFICIAL[:-13], "no picture's name"),
        (CSV.partition("\n")[2], "one name above each of the 2 values"),
        (CSV.replace(",1,1", ",yes,1"), "picture 2.*outside"),
        (CSV + "000001.jpg,1,1", "picture 1 is listed twice"),
    ],
)
def test_a_broken_list_is_explained(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_faces_by_attribute_and_split(tmp_path, picture, write_tree):
    files = {f"faces/{n:06}.jpg": picture(n) for n in (7, 1, 2)}
    lists = {"a.csv": CSV.encode(), "p.txt": b"000001.jpg 0\n000002.jpg 2\n000007.jpg 0\n"}
    install("celeba", write_tree(tmp_path, files | lists) / "faces")
    with pytest.raises(ValueError, match="list_attr_celeba"):
        load_data("celeba:Smiling")
    for name in lists:
        install("celeba", tmp_path / name)
    data = load_data("celeba:Smiling+Bald")
    names = ["Smiling, not Bald", "Smiling, Bald", "not Smiling, not Bald"]
    assert [data.classes[label] for label in data.labels] == names
    assert celeba.load_celeba(8, ["Smiling"], "train").labels.tolist() == [1, 0]
    with pytest.raises(ValueError, match="They are: Bald, Smiling"):
        load_data("celeba:Hat")


def test_the_real_lists(real_data):
    table = celeba.read_list(real_data / "celeba/list_attr_celeba.txt")
    assert (table.shape, table.columns[0]) == ((16_500, 40), "5_o_Clock_Shadow")
    assert set(celeba.read_list(real_data / "celeba/list_eval_partition.txt")["partition"]) <= {
        0,
        1,
        2,
    }


def test_an_empty_column_does_not_shift_the_names(read):
    with pytest.raises(ValueError, match="one name above each of the 2 values"):
        read("image_id,Bald,Male,Young\n000001.jpg,1,-1,\n")
