import csv
import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from typer.testing import CliRunner

import noisycc
from noisycc.cli import app

EXAMPLES = Path(__file__).parent.parent / "examples"
JUDGE = shlex.join([sys.executable, str(EXAMPLES / "noisy_judge.py")])
SHOPS = ["0", "0", "0", "1", "1", "2", "2", "3", "4", "5", "4", "5"]


@pytest.fixture(autouse=True)
def _in_folder_with_shops(tmp_path, monkeypatch):
    shutil.copy(EXAMPLES / "shops.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0, typed=None):
    result = CliRunner().invoke(app, [*arguments, "--json"], input=typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def read(name):
    with Path(name).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "text",
    [
        "a,b,similarity\n01,1,0.9\n1,é,0.5\n01,é,0.25\nx,x,1\n",
        "01;1;0,9\r\n\r\n1;é;0,5\r\né;01;0,25\r\nx;x;1",
        "Pairs\n,Score,Left,Right\n0,90%,01,1\n1,yes,1,é\n2,No,é,1\n3,.25,01,é\n4,,01,x\n",
        "a,,b,vote\n01,,1,.9\n1,,é,.5\n01,,e\u0301,.25\nx,,x,1\n",
        "01 1 .9\n1 é .5\n01 é .25\nx x 1\n",
    ],
)
def test_cluster_reads_pairs_as_people_save_them(text):
    Path("pairs.csv").write_text(text, "utf-8", newline="")
    report = run("cluster", "pairs.csv", "--exact", "-o", "out.csv")
    assert report == {"clusters": [["01", "1"], ["é"], ["x"]], "cost": 0.85, "optimal": True}
    assert [row["cluster"] for row in read("out.csv")] == ["0", "0", "1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,vote\nx,y,1\nx,z,7\n", "pairs.csv:3: expected a value from 0 to 1"),
        ("a,b,vote\nx,y,maybe\n", "pairs.csv:2: expected a number"),
        ("x,y,maybe\nx,z,1\n", "pairs.csv:1: expected a number"),
        ("a,b,vote\nx,,1\n", "pairs.csv:2: an id is missing"),
        ("a,b\nx,y\n", "at least 3 columns"),
        ("pair,a,b,vote\n1,x,y,1\n", "name them with --columns"),
    ],
)
def test_cluster_names_line_and_cause(text, message):
    Path("pairs.csv").write_text(text)
    assert message in run("cluster", "pairs.csv", status=2)["error"]["message"]


def test_entities_discount_a_worker_who_always_says_yes():
    rows = [
        f"{a},{b},{int(a // 3 == b // 3 or worker != 'w0')},{worker}"
        for a in range(30)
        for b in range(a)
        for worker in (["w0", "yes-man"] if (a + b) % 2 else ["w0"])
    ]
    Path("pairs.csv").write_text("\n".join(["a,b,vote,worker", *rows]))
    assert sorted(map(len, run("cluster", "pairs.csv", "--objective", "entities")["clusters"])) == [3] * 10


def test_dry_run_pays_and_writes_nothing():
    report = run("dedupe", "shops.csv", "--dry-run", "--judge", "no-such-program", "--budget", "50")
    assert report["records"] == 12 < report["candidate_pairs"] < 66
    assert 0 < report["expected_queries"] <= 50
    assert [path.name for path in Path().iterdir()] == ["shops.csv"]


def test_dedupe_keeps_every_cell_and_carries_on_after_additions():
    first = run("dedupe", "shops.csv", "--judge", JUDGE, "--votes", "votes.csv")
    rows = read("shops.clusters.csv")
    assert [row.pop("cluster") for row in rows] == SHOPS
    assert all(float(row.pop("confidence")) > 0.9 for row in rows)
    assert rows == read("shops.csv")
    assert len(read("votes.csv")) == first["queries"] <= 120
    with Path("shops.csv").open("a") as file:
        file.write("13,=Mill Lane Florist,5 Mill Ln,555 0135\n")
    assert first["queries"] < run("dedupe", "shops.csv", "--judge", JUDGE)["queries"] <= 130
    added = read("shops.clusters.csv")[-1]
    assert (added["name"], added["cluster"]) == ("'=Mill Lane Florist", "3")


def test_links_and_sources_from_the_command_line():
    Path("same.csv").write_text("08,09\n")
    Path("apart.csv").write_text("left,right\n04,05\n")
    run(
        "dedupe",
        "shops.csv",
        "--judge",
        JUDGE,
        "--must-link",
        "same.csv",
        "--cannot-link",
        "apart.csv",
        "--source",
        "Street",
    )
    clusters = {row["id"]: row["cluster"] for row in read("shops.clusters.csv")}
    assert (clusters["08"] == clusters["09"], clusters["04"] == clusters["05"]) == (True, False)


def test_a_person_may_stop_and_keep_the_result_so_far():
    report = run("dedupe", "shops.csv", typed="y\ny\nq\n", status=130)
    assert (report["queries"], report["finished"], len(read("shops.clusters.csv"))) == (2, False, 12)


def test_outputs_never_replace_inputs():
    assert "overwritten" in run("dedupe", "shops.csv", "-o", "./shops.csv", status=2)["error"]["message"]


def test_crowd_batches_go_round_until_finished():
    command = ("dedupe", "shops.csv", "--batch", "batch.csv", "--max-rounds", "4")
    for _ in range(4):
        if not run(*command)["open_questions"]:
            break
        rows = read("batch.csv")
        digits = [["".join(filter(str.isdigit, row[f"{side}_phone"])) for side in "ab"] for row in rows]
        answers = [
            f"{row['question']};{'Yes' if a == b else 'no'};w"
            for row, (a, b) in zip(rows, digits, strict=True)
        ]
        Path("batch.csv").write_text("\n".join(["Question;Answer;Worker", *answers]))
        assert "record them first" in run(*command, status=2)["error"]["message"]
        assert run("tell", "batch.csv", "--journal", "shops.journal") == {"recorded": len(rows)}
        assert run("tell", "batch.csv", "--journal", "shops.journal") == {"recorded": 0}
    assert run(*command)["finished"]
    assert [row["cluster"] for row in read("shops.clusters.csv")] == SHOPS
    Path("other.csv").write_text("question,answer\nq000000-1,yes\n")
    assert (
        "not a question"
        in run("tell", "other.csv", "--journal", "shops.journal", status=2)["error"]["message"]
    )


def test_blocking_finds_the_nearest_texts_by_trigram_cosine():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abcdef"), 12)) for _ in range(40)]
    counts = CountVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(texts).toarray()
    vectors = (counts > 0) * (1 + np.log(np.maximum(counts, 1))) * np.log1p(40 / (counts > 0).sum(axis=0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T - 2 * np.eye(40)
    pairs, scores = noisycc.block(texts, neighbours=1, min_score=0)
    assert set(map(frozenset, pairs.tolist())) == set(map(frozenset, enumerate(cosines.argmax(axis=1))))
    assert scores == pytest.approx(cosines[tuple(pairs.T)], abs=1e-3)


def test_blocking_ignores_case_accents_and_own_source():
    pairs, scores = noisycc.block(["Café Zoë", "", "CAFE ZOE", "cafe, zoe"], sources="aabb")
    assert (pairs.tolist(), scores.tolist()) == ([[0, 2], [0, 3]], [1, 1])


def test_unique_keeps_the_fullest_record_of_each_cluster():
    Path("people.csv").write_text("name,size\nAnn Lee,\nAnne Lee,M\nBob Stone,L\n")
    run("dedupe", "people.csv", "--unique", "unique.csv", typed="y\n")
    assert read("unique.csv") == [
        {"name": "Anne Lee", "size": "M", "cluster": "0", "size_": "2"},
        {"name": "Bob Stone", "size": "L", "cluster": "1", "size_": "1"},
    ]
