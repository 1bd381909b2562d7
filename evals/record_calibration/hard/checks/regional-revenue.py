from runner import main
from test_outputs import database, expected, report, test_columns


def test_other_databases():
    for seed in range(3):
        db = database(seed, ("pending", "paid", "shipped", "cancelled"))
        assert list(report(db)) == expected(db)


main(globals())
