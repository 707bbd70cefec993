"""Past a limit of docs/files.md, or past 4 GB of memory, the command refuses in one clear line."""

import gzip
import json
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from harness import FAILED, PROGRAM, results, run

MOST_COLUMNS = 2**24
LONGEST_CELL = 2**24
MTX = b"%%MatrixMarket matrix coordinate real general\n"


def cap():
    """An endless refusal is ended by the processor time that it takes, not by the clock."""
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.fixture(autouse=True, scope="module")
def _runs_under_the_cap():
    if subprocess.run([PROGRAM, "--version"], capture_output=True, preexec_fn=cap).returncode:
        pytest.skip("a sanitizer's own memory is over the limit")


def refused(content, line="info input"):
    Path("input").write_bytes(content)
    done = run(line, "--threads 1 --quiet", status=FAILED, preexec_fn=cap)
    Path("input").unlink()
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def npy(rows, columns):
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({rows}, {columns})}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


def png(width, height):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    head = chunk(b"IHDR" + struct.pack(">II5B", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT" + zlib.compress(b"\0\0")) + chunk(b"IEND")


def safetensors(header, data=b""):
    return struct.pack("<Q", len(header)) + header + data


def edited(model, key, old, new):
    """The model's bytes with one text of its metadata changed, and the checksum made right."""
    content = model.read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    metadata = header["__metadata__"]

    def spell():
        return json.dumps(header, separators=(",", ":"), sort_keys=True).encode()

    assert old in metadata[key]
    metadata[key] = metadata[key].replace(old, new, 1)
    del metadata["checksum"]
    metadata["checksum"] = f"crc32:{zlib.crc32(spell() + content[end:]):08x}"
    return safetensors(spell(), content[end:])


TOO_WIDE = {
    "npy": npy(1, MOST_COLUMNS + 1),
    "idx": b"\0\0\x08\2" + struct.pack(">II", 1, MOST_COLUMNS + 1),
    "mtx": MTX + b"1 %d 0\n" % (MOST_COLUMNS + 1),
    "libsvm": b"1 1:1 %d:1\n" % (MOST_COLUMNS + 1),
    "libsvm from 0": b"1 0:1 %d:1\n" % MOST_COLUMNS,
}


@pytest.mark.parametrize("name", TOO_WIDE)
def test_a_claim_of_too_many_columns_names_the_limit(name):
    message = refused(TOO_WIDE[name])
    assert "input" in message
    assert str(MOST_COLUMNS) in message


def test_too_many_cells_or_letters_name_the_limit():
    line = "info input --separator comma"
    assert f"line 1: has more than {MOST_COLUMNS} cells" in refused(b"," * (MOST_COLUMNS + 2), line)
    assert f"{MOST_COLUMNS} is the most" in refused(b">a\n" + b"A" * (MOST_COLUMNS + 1))


def test_the_most_columns_are_read():
    Path("wide.svm").write_text(f"1 1:1 {MOST_COLUMNS}:1\n")
    run("convert wide.svm -o wide.npy", preexec_fn=cap)
    assert Path("wide.npy").read_bytes()[-MOST_COLUMNS:] == b"\1" + bytes(MOST_COLUMNS - 2) + b"\1"


def test_the_longest_cell_is_read_and_a_longer_one_is_refused():
    above = b"a,b\n" + b"1,x\n" * 1000
    Path("long.csv").write_bytes(above + b"2," + b"y" * LONGEST_CELL + b"\n")
    assert results("info long.csv")["rows"] == 1001

    cause = f"line 1002: cell 2 runs past {LONGEST_CELL} bytes"
    assert cause in refused(above + b"2," + b"y" * (LONGEST_CELL + 1))
    assert cause in refused(above + b'2,"y\n' + (b"y" * 1023 + b"\n") * (LONGEST_CELL // 1000))


def test_an_endless_line_is_refused():
    with subprocess.Popen("yes | tr -d '\\n'", shell=True, stdout=subprocess.PIPE) as writer:
        done = subprocess.run(
            [PROGRAM, "info", "-"], stdin=writer.stdout, capture_output=True, preexec_fn=cap
        )
    assert done.returncode == FAILED
    assert b"line 1: runs past 268435456 bytes" in done.stderr


def test_categories_are_counted_to_the_limit():
    def column(count):
        return "kind\n" + "".join(f"k{number}\n" for number in range(count))

    Path("most.csv").write_text(column(4096))
    assert len(results("info most.csv --visible categorical")["columns"][0]["labels"]) == 4096
    assert "1 to 4096" in refused(column(4097).encode(), "train input --visible categorical -o m")


def test_a_gzip_of_nothing_but_repeats_is_refused_once_it_is_large():
    megabyte = gzip.compress(bytes(2**20))
    Path("small.gz").write_bytes(gzip.compress(npy(2**15, 2**5)) + megabyte)
    assert results("info small.gz")["rows"] == 2**15
    assert "over 950 times its size" in refused(gzip.compress(npy(3000, 2**20)) + megabyte * 3000)


def test_a_header_that_is_too_large_is_refused():
    assert "1048576 is the most" in refused(b"\x93NUMPY\2\0" + struct.pack("<I", 2**20 + 1))
    assert "more than 100 MB" in refused(struct.pack("<Q", 10**8 + 1) + b"{}")
    assert "over 1000000 pixels wide" in refused(png(10**6 + 1, 1))


def test_json_that_nests_too_deep_is_refused_wherever_it_stands(model):
    def nested(depth):
        return '{"x":' + "[" * (depth - 1) + "]" * (depth - 1) + ","

    Path("deepest").write_bytes(edited(model, "training", "{", nested(16)))
    run("info deepest")
    for key in ("training", "options", "schema", "structure"):
        assert f"its {key} nests more than 16 deep" in refused(edited(model, key, "{", nested(17)))
    assert "its header nests more" in refused(safetensors(nested(100_000).encode()))

    run("export", model, "-o arrays")
    Path("arrays/columns.json").write_text(nested(17))
    assert "columns.json: nests more" in refused(b"", "import arrays -o again")


def test_sizes_that_a_model_only_claims_are_damage(model):
    assert "a layer makes no" in refused(edited(model, "structure", ":5}", ":2000000000}"))
    assert "over 16777216" in refused(edited(model, "schema", '"kind"', '"repeat":20000000,"kind"'))


def test_a_file_is_judged_by_its_format_before_its_tensors():
    def with_halves(metadata):
        halves = {"dtype": "BF16", "shape": [1, 1, 1], "data_offsets": [0, 2]}
        return safetensors(json.dumps({"__metadata__": metadata, "w": halves}).encode(), b"\0\0")

    assert "no gibbsite model" in refused(with_halves({"format": "pt"}))
    assert "no gibbsite model" in refused(with_halves(None))
    assert "version 99" in refused(with_halves({"format": "gibbsite", "format_version": "99"}))


def test_long_runs_of_comments_and_blank_lines_lose_no_row():
    Path("t.csv").write_text("# x\n" * 2**16 + "# a,b\n1,2\n" + "\n" * 2**18 + "3,4\n")
    run("convert t.csv -o u.csv")
    assert Path("u.csv").read_text() == "a,b\n1,2\n3,4\n"


TOO_LARGE = {
    "npy": gzip.compress(npy(10**6, 10**6)),
    "png": png(10**6, 10**6),
    "rows": MTX + b"2000000000 1 0\n",
    "columns to describe": MTX + b"1 %d 0\n" % MOST_COLUMNS,
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_claim_past_the_memory_is_refused(name):
    assert "memory" in refused(TOO_LARGE[name])


def test_json_or_an_alignment_that_would_fill_the_memory_is_refused():
    assert "out of memory" in refused(safetensors(b'{"x":[' + b"{}," * 20_000_000))
    assert "input: out of memory" in refused(b">a\n" + b"E" * 5_000_000)


def test_endless_rows_end_where_the_memory_does():
    def small_cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**8, 10**8))

    with subprocess.Popen(["yes", "0.1,0.2,0.3"], stdout=subprocess.PIPE) as writer:
        done = subprocess.run(
            [PROGRAM, "info", "-"], stdin=writer.stdout, capture_output=True, preexec_fn=small_cap
        )
    assert done.returncode == FAILED
    assert b"standard input: out of memory while reading it, with 0.1 GB" in done.stderr
