"""Samples and parameters in text and raw files, as other programs save them."""

import json
import subprocess

import numpy as np
import pytest
from harness import flags, run

pytestmark = pytest.mark.address

VALUES = [0.5, 0.0015, 1234.5, 7.25]

# Each holds VALUES.
FORMS = {
    "plain": "0.5\n0.0015\n1234.5\n7.25",
    "windows": "\ufeffx\r\n0.5\r\n0.0015\r\n1234.5\r\n7.25\r\n\r\n",
    "old mac": "x\r0.5\r0.0015\r1234.5\r7.25\r",
    "numpy": "# run 3\n# x\n5.0e-01\n1.5e-03\n# half\n1.2345e+03\n7.25e+00\n",
    "r csv": '"","x"\n"1",0.5\n"2",0.0015\n"3",1234.5\n"4",7.25\n',
    "r csv2": '"";"x"\n"1";0,5\n"2";0,0015\n"3";1234,5\n"4";7,25\n',
    "r table": '"x"\n"7" 0.5\n"2" 0.0015\n"9" 1234.5\n"4" 7.25\n',
    "pandas": ",0\n0,0.5\n1,0.0015\n2,1234.5\n3,7.25\n",
    "pandas filtered": ",x\n8,0.5\n3,0.0015\n5,1234.5\n40,7.25\n",
    "pandas no header": "0,0.5\n1,0.0015\n2,1234.5\n3,7.25\n",
    "pandas named index": "i,0\n0,0.5\n1,0.0015\n2,1234.5\n3,7.25\n",
    "pandas saved twice": ",Unnamed: 0,0\n0,0,.5\n1,1,.0015\n2,2,1234.5\n3,3,7.25\n",
    "year as name": "id,2024\n1,0.5\n2,0.0015\n3,1234.5\n4,7.25\n",
    "fortran": "   1  0.5000D+00\n   2  1.5D-03\n   3  0.12345+004\n   4  725.Q-2\n",
    "fortran array": "  0.50000000   1.50000000E-003   1234.5000   7.2500000     \n",
    "labels": 'who,x\n"a, ""b""",0.5\n"two\nlines",0.0015\nC:\\,1234.5\n,7.25\n',
    "dates": "2024-01-01\t0.5\n2024-01-02\t.0015\n2024-01-03\t1234.5\n2024-01-04\t7.25",
    "sheet": "Draws,,\n,,\nx ,id,\n 0.5,1,\n0.0015,2,\n\n1234.5,3,\n7.25,4,\n,,\n",
    "sep line": "sep=;\nid;x\n1;0.5\n2;1.5E-03\n3;1234.5\n4;+7.25\n",
    "title": "My draws\nof May\n\nx\n0.5\n0.0015\n1234.5\n7.25\n",
    "title over its name": "By,me\nsite,shape\na,0.5\nb,0.0015\nc,1234.5\nd,7.25\n",
    "ranks": "rank,x\n#1,0.5\nb,0.0015\n# a, b\n#3,1234.5\nd,7.25\n",
    "stan": "# seed = 1\nlp__,n_leapfrog__,shape\n-7.1,3,0.5\n# Step size = 0.8\n"
    "# 1.2\n-7,1,0.0015\n-8,3,1234.5\n-7,7,7.25\n# \n#  Elapsed Time: 0.1 seconds\n",
    "year beside": "shape,2024\n0.5,3\n0.0015,1\n1234.5,4\n7.25,1\n",
    "quoted commas": '"x"\n"0,5"\n"0,0015"\n"1234,5"\n"7,25"\n',
}


def as_shapes(daemon, path, text, **options):
    path.write_bytes(text.encode())
    return daemon.ctl("sample", shape_file=path, seed=1, output="-", **options)


@pytest.fixture(scope="module")
def expected(daemon):
    np.save(path := daemon.folder / "values.npy", VALUES)
    printed = daemon.ctl("sample", shape_file=path, seed=1, output="-").stdout
    assert len(printed.split()) == len(VALUES)
    return printed


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_values(daemon, tmp_path, expected, form):
    result = as_shapes(daemon, tmp_path / "a.csv", FORMS[form])
    assert result.stdout == expected, result.stderr


@pytest.mark.parametrize(
    "text, column",
    [
        ("a,Größe\n9.5,0.5\n9,0.0015\n9,1234.5\n9,7.25\n", "größe"),
        ("9.5 0.5\n9 0.0015\n9 1234.5\n9 7.25\n", 2),
        (",0,1\n0,9.5,0.5\n1,9,0.0015\n2,9,1234.5\n3,9,7.25\n", 1),
        (",0,1\n0,0.5,0.0015\n1,1234.5,7.25\n", "all"),
        (" 0.5 0.0015 1234.5\n 7.25\n", "all"),
        ("id,a,b\n1,0.5,0.0015\n2,1234.5,7.25\n", "all"),
        ("0,1,2\n9.5,9.5,0.5\n9.5,9.5,0.0015\n9.5,9.5,1234.5\n9.5,9.5,7.25\n", 2),
        ("alpha,beta\n1,0.5\n2,0.0015\n3,1234.5\n4,7.25\n", "beta"),
        ("1,0.5\n2,0.0015\n3,1234.5\n4,7.25\n", 2),
    ],
)
def test_several_columns_need_a_choice(daemon, tmp_path, expected, text, column):
    result = as_shapes(daemon, tmp_path / "a.txt", text)
    assert result.returncode == 2 and "choose one with --column" in result.stderr
    assert as_shapes(daemon, tmp_path / "a.txt", text, column=column).stdout == expected


def test_a_named_column_that_counts_up_is_not_taken_for_row_numbers(daemon, tmp_path):
    text = "alpha,beta\n" + "".join(f"{i},0.5\n" for i in range(1, 41))
    result = as_shapes(daemon, tmp_path / "a.csv", text)
    assert result.returncode == 2 and '("alpha", "beta")' in result.stderr
    np.save(tmp_path / "a.npy", np.arange(1, 41))
    assert np.array_equal(
        daemon.sample(shape_file=tmp_path / "a.csv", column="alpha", seed=1),
        daemon.sample(shape_file=tmp_path / "a.npy", seed=1),
    )


@pytest.mark.parametrize("name, label", [("0", ""), ("2024", "site,")])
def test_a_number_is_a_header_only_if_it_is_named(
    daemon, tmp_path, expected, name, label
):
    text = "".join(f"{label}{x}\n" for x in [name, *VALUES])
    result = as_shapes(daemon, tmp_path / "a.csv", text)
    assert result.returncode == 2
    assert f'line 1, "{label}{name}", may be values or a header' in result.stderr
    assert as_shapes(daemon, tmp_path / "a.csv", text, column=name).stdout == expected


def test_choices_made_for_the_user_are_reported(daemon, tmp_path):
    for text, note in [
        (FORMS["r csv"], 'reading column "x"'),
        (FORMS["title"], "line 2 and any above it are taken for a header"),
        ("x\n0.5\n# 0.6\n0.7\n", "line 3 and any like it are skipped"),
        ("a,x\nb,0.5\n,\n", "line 3 and any like it are skipped"),
    ]:
        result = as_shapes(daemon, tmp_path / "a.csv", text)
        assert result.returncode == 0 and note in result.stderr
    assert as_shapes(daemon, tmp_path / "a.csv", "x\n0.5\n2\n").stderr == ""


@pytest.mark.parametrize(
    "row", ["north,-", "north,null", "north,lost", "north,", "north", "# 1,2.5", ","]
)
@pytest.mark.parametrize("line", [2, 3])
def test_no_row_of_a_table_is_lost(daemon, tmp_path, row, line):
    rows = ["site,shape", "south,0.5", "east,3"]
    rows.insert(line - 1, row)
    for result in (
        as_shapes(daemon, tmp_path / "a.csv", "\n".join(rows)),
        as_shapes(daemon, tmp_path / "a.csv", "\n".join(rows), column="shape"),
    ):
        assert result.returncode == 2 and f": line {line}" in result.stderr


@pytest.mark.parametrize(
    "text, column, message",
    [
        ("x\n", None, "it holds no numbers"),
        ("1.5\n2.5\nabout 3\n", None, 'line 3 has "about 3", which is not a number'),
        ("x\n０．５\n2.5\n", None, 'line 2, "０．５"'),
        ("i;x\n1;0,5\n2;1\u00a0234,5\n", None, r'has "1\xc2\xa0234,5"'),
        ("1.5x\n2.5\n", None, 'line 1, "1.5x", lacks a number or a name'),
        ("*****\n2.5\n", None, 'line 1, "*****", lacks a number'),
        ('""\n2.5\n', None, "line 1, "),
        ("north,null\nsouth,2.5\n", None, 'line 1, "north,null", lacks a number'),
        ("# 1,2.5\nsouth,2.5\n", None, "line 1, "),
        (",\nsouth,2.5\n", None, 'line 1, ",", has no value'),
        ("x\nlost\n0.5\n", None, 'line 2, "lost", has no number'),
        ("x\n0.5\n\n0.7\n", None, 'line 3, "", has no value'),
        ("site,shape\nnorth,1,5\nsouth,2,5\n", None, "several columns"),
        ('"x"\n"1" 0,5\n"2" 1,25\n', None, "has a decimal comma"),
        ('"shape"\n0,5\n1,25\n', None, "has a decimal comma"),
        ("a\tx\nb\t0.5\n\t\nc\t2\n", None, "line 3, "),
        ('x\n0.5\n1"2"\n', None, "line 3 has"),
        ("9007199254740993\n", None, "which an f64 cannot hold"),
        ("0.2,0.8,\n0.1,0.3,0.6\n", "all", 'line 1 has ""'),
        ("1.5\r\n2\r\n*****\r\n", None, 'line 3 has "*****"'),
        ("Run 3\n1.5\n2.5\n", None, "start a title with #"),
        ("seed;42\nn;x\na;0.5\n", None, "are a title, start them with #"),
        ("i,x\n1,0.5\n2,1,234.5\n", None, 'line 3, "2,1,234.5", has 3 of 2 cells'),
        ("i,x\n1,0.5\n2,0.7\n3", None, 'line 4, "3", has 1 of 2 cells'),
        ('x\n0.5\n"1,234"\n', None, 'line 3 has "1,234", whose comma may be'),
        ("i\tx\n1\t2,500\n2\t1,234\n", None, "decimal mark or group thousands"),
        ('"x"\n0,5\n1,25\n', None, "is two columns or has a decimal comma"),
        ("i,x\n1,0.5\n2,0.7\nTotal,1.2\n", None, 'line 4, "Total,1.2", is a row of'),
        ('a,x\n5" pipe,0.5\n6" pipe,0.7\n', None, "has a quote that is not closed"),
        ('a,x\nb,0.5\n"c,0.7\n', None, 'line 3, "\\"c,0.7'),
        ("i,x\n1,\n2,\n", None, "--column"),
        ("i,x\n1,0.5 kg\n2,0.7 kg\n", None, "only row numbers and text"),
        ("i,x\n1,0.5\n2,\n3,0.7\n", None, 'line 3 has ""'),
        ('x\n0.5\n""\n0.7\n', None, 'line 3 has ""'),
        (",x\n0,\n1,0.5\n", None, 'line 2 has ""'),
        ("NA\n0.5\n", None, 'line 1 has "NA"'),
        ("#DIV/0!\n0.5\n", None, 'line 1 has "#DIV/0!"'),
        ("-1\n0.5\n2\n", None, "element 0: shape is -1"),
        ("a,b\n0.5,0.7\n", "c", 'no column "c"; its columns are "a", "b"'),
        ("a,b\n0.5,0.7\n", 3, 'no column "3"'),
        ("a,a\n0.5,0.7\n", "a", 'several columns are named "a"'),
    ],
)
def test_what_cannot_be_read_is_named(daemon, tmp_path, text, column, message):
    result = as_shapes(daemon, tmp_path / "a.csv", text, column=column)
    assert result.returncode == 2 and message in result.stderr, result.stderr
    assert result.stdout == ""


def audit(path, shape, **options):
    result = run("gammactl", "audit", path, *flags(shape=shape, json=True, **options))
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("dtype", ["f64", "f32", "f16", "bf16"])
@pytest.mark.parametrize("shape", [0.01, 2.5])
def test_our_own_formats_give_one_report(daemon, tmp_path, shape, dtype):
    for name in ("x.npy", "x.bin", "x.csv"):
        spec = {"shape": shape, "count": 30_000, "seed": 1, "dtype": dtype}
        assert daemon.ctl("sample", output=tmp_path / name, **spec).returncode == 0
    report = audit(tmp_path / "x.npy", shape, dtype=dtype)
    assert report["passed"] and report["count"] == 30_000
    assert audit(tmp_path / "x.csv", shape) == report
    if dtype != "f64":
        result = run("gammactl", "audit", tmp_path / "x.bin", f"--shape={shape}")
        assert result.returncode == 2 and "give --dtype" in result.stderr
    assert audit(tmp_path / "x.bin", shape, dtype=dtype != "f64" and dtype) == report


def test_a_long_table_keeps_its_values_and_their_places(tmp_path):
    x = np.random.default_rng(1).gamma(2.5, size=40_000)
    x[39_000] = np.nan
    np.save(tmp_path / "x.npy", x)
    rows = (f'"{i + 1}",{v!r},7.5\r\n' for i, v in enumerate(x.tolist()))
    text = '"","x","y"\r\n' + "".join(rows).replace("nan", "NA")
    (tmp_path / "x.csv").write_bytes(text.encode())
    report = audit(tmp_path / "x.csv", 2.5, column="x")
    assert report == audit(tmp_path / "x.npy", 2.5)
    assert "the first is at index 39000" in report["findings"][0]["message"]


def test_an_audit_reads_what_cannot_move_a_sample(tmp_path):
    x = np.random.default_rng(1).gamma(2.5, size=2000)
    np.save(tmp_path / "x.npy", x)
    report = audit(tmp_path / "x.npy", 2.5)
    for text in [
        "0\n" + "".join(f"{v!r}\n" for v in x.tolist()),
        "Draws\nx\n" + "".join(f"{v!r}\n\n" for v in x.tolist()),
        "trial,x\n" + "".join(f"{i},{v!r}\n" for i, v in enumerate(x.tolist())),
    ]:
        (tmp_path / "x.csv").write_text(text)
        assert audit(tmp_path / "x.csv", 2.5) == report


def test_an_empty_column_of_a_matrix_is_missing_values(tmp_path):
    x = np.random.default_rng(1).gamma(2.5, size=2000).tolist()
    (tmp_path / "x.csv").write_text("a,b\n" + "".join(f"{v!r},\n" for v in x))
    report = audit(tmp_path / "x.csv", 2.5, column="all")
    assert report["findings"][0]["message"].startswith("2,000 values are NaN")


def test_text_of_f32_values_is_judged_as_f32_unless_told_otherwise(tmp_path):
    x = np.random.default_rng(1).standard_gamma(2.5, 50_000, np.float32)
    (path := tmp_path / "x.txt").write_text("\n".join(map(str, x)))
    result = run("gammactl", "audit", path, "--shape=2.5")
    assert result.returncode == 0 and "fit f32" in result.stderr
    np.savetxt(path, x)
    assert audit(path, 2.5)["dtype"] == "f32"
    assert audit(path, 2.5, dtype="f64")["findings"][0]["cause"] == "too_few_bits"


FORTRAN = """
program save
  double precision :: x(5000)
  integer :: i
  open (1, file='in.bin', access='stream'); read (1) x
  open (2, file='list.txt'); write (2, *) x
  open (3, file='table.txt'); write (3, '(I6, D25.17)') (i, x(i), i = 1, size(x))
  open (4, file='wrapped.txt'); write (4, '(3ES26.16E3)') x
  open (7, file='record.bin', form='unformatted'); write (7) x
  open (8, file='records.bin', form='unformatted'); write (8) x(:9); write (8) x(10:)
end program
"""


def test_what_gfortran_writes_gives_one_report(tmp_path):
    # Some of these need an exponent of three digits.
    np.random.default_rng(1).gamma(0.01, size=5000).tofile(tmp_path / "in.bin")
    (tmp_path / "save.f90").write_text(FORTRAN)
    subprocess.run(["gfortran", "save.f90", "-o", "save"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "save"], cwd=tmp_path, check=True)
    report = audit(tmp_path / "in.bin", 0.01)
    assert report["passed"]
    for name in ("list.txt", "table.txt", "record.bin"):
        assert audit(tmp_path / name, 0.01) == report, name
    assert audit(tmp_path / "wrapped.txt", 0.01, column="all") == report
    result = run("gammactl", "audit", tmp_path / "records.bin", "--shape=0.01")
    assert result.returncode == 2 and "several of Fortran's records" in result.stderr
