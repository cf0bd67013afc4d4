import pytest

from facesketch.study import analysis, store
from facesketch.study.design import Design


def answer(study, count, choose):
    code = study.join(True)
    for _ in range(count):
        turn = study.show(code)
        study.answer(code, turn.position, choose(turn.question), 1.0)


def new_study(path, design):
    store.create(path, design, ["a", "b"], [str(person) for person in range(design.people)], {})
    return store.Study(path)


@pytest.mark.parametrize(("answered", "finished"), [(1, 0), (5, 0), (6, 1), (11, 1)])
def test_ratings_count_only_where_a_participant_finished_the_item(tmp_path, answered, finished):
    study = new_study(tmp_path / "my.study", Design(groups=0, rated=3))
    answer(study, 12, lambda question: 8)
    answer(study, answered, lambda question: 0)
    figures = sorted(row[2:4] for row in analysis.tables(study)[0].rows)
    assert figures == [["1", "9.00"]] * (4 - 2 * finished) + [["2", "5.00"]] * 2 * finished
    assert len(analysis.answers_csv(study).splitlines()) == 1 + 12 + answered


def test_part_of_a_group_is_not_counted(tmp_path):
    study = new_study(tmp_path / "my.study", Design(groups=1, rated=0))
    for count in 5, 4:
        answer(study, count, lambda question: question.options.index(question.person))
    assert [row[2:5] for row in analysis.tables(study)[0].rows] == [["1", "1.00", "100%"], ["0", "–", "–"]]
