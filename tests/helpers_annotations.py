"""Small annotation files for tests."""

import json


def write_lines(path, *rows):
    """JSON Lines; a string is written as it is."""
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def write_json(path, value, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, **options), encoding="utf-8")
    return path


def row(qid=1, **fields):
    return {"qid": qid, "query": "a dog runs", "vid": "clip", **fields}


def plain(rows):
    """Rows as data that compares by value."""
    return [
        {**vars(each), "tube": each.tube and (each.tube.start_frame, each.tube.boxes.tolist())}
        for each in rows
    ]
