from kb.terms import query_terms, terms


def test_the_spellings_of_an_identifier_meet():
    assert terms("getUserById") == terms("get_user_by_id") == terms("GET_USER_BY_ID")
    assert set(query_terms("get user by id")) <= set(terms("getUserById"))
    assert terms("parseHTTPResponse")[:3] == terms("parse http response")


def test_words_are_stemmed_and_chinese_is_paired():
    assert terms("retries") == terms("retrying")
    assert terms("退款审批 API") == ["退款", "款审", "审批", "api"]


def test_question_words_go_unless_they_are_all():
    assert query_terms("how does the cache work?") == ["cach", "work"]
    assert query_terms("退款是什么？") == ["退款"]
    assert query_terms("where") == ["where"]
