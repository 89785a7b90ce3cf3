import time

from app.access.sessions import SessionStore

TOKENS = {"ann": "token-of-ann", "bo": "token-of-bo"}


def test_session_survives_a_restart_and_ends_alone(tmp_path):
    cookies = [SessionStore(tmp_path, 60).create(TOKENS[user]) for user in ("ann", "ann", "bo")]
    store = SessionStore(tmp_path, 60)
    store.delete(cookies[0])
    assert [store.find_user(cookie, TOKENS) for cookie in cookies] == [None, "ann", "bo"]


def test_session_ends_when_it_expires_or_its_token_changes(tmp_path, monkeypatch):
    store = SessionStore(tmp_path, 60)
    cookie = store.create(TOKENS["ann"])
    assert store.find_user(cookie, TOKENS) == "ann"
    assert store.find_user(cookie, TOKENS | {"ann": "a-new-token"}) is None
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert store.find_user(cookie, TOKENS) is None
