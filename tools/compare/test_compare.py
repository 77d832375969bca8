from compare import differences


def finding(fingerprint, **fields):
    return {"fingerprint": fingerprint, "file": "a.tf", "line": 1, "rule": "r", "message": "m"} | fields


def kinds(old, new):
    found = differences({"findings": old, "skipped": []}, {"findings": new, "skipped": []})
    return [difference.split()[0] for difference in found]


def test_a_former_fingerprint_and_an_added_field_are_no_difference():
    assert kinds([finding("a")], [finding("b", former_fingerprints=["a"])]) == []


def test_each_kind_of_difference_is_named():
    assert kinds([finding("a"), finding("b")], [finding("a", line=2), finding("c")]) == ["changed", "new", "gone"]
