from pargym.scripts.measuring import timing


def test_ratios_are_taken_within_each_round_and_the_warm_up_is_left_out():
    def scripted(*rates):
        upcoming = iter(rates)
        return lambda seconds: next(upcoming) if seconds == 1 else 0

    cases = [
        timing.Case("unit", scripted(1, 10, 20, 40)),
        timing.Case("ours", scripted(999, 50, 20, 80), "unit"),
    ]
    report = timing.time_cases(cases, rounds=3, seconds=1)
    assert report["results"][1]["ratio"] == {"median": 2, "min": 1, "max": 5}
    assert report["results"][1]["rate"]["median"] == 50
    assert timing.as_text(report).endswith("2.00  1.00 to 5.00")
