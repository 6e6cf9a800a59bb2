"""The judge's own rules, on made reports; and that each job has what the judge needs."""

import re
import unittest
from dataclasses import replace

from catalog import JOBS, JOBS_FOLDER, Cause
from judge import score
from recording import Recording
from table import table

ALL = {"cause", "line", "stake", "twin", "steps"}
CAUSE = Cause("blocking_reads|drain", "host_line")
# The fix gains 10 ms in each of 100 steps.
RECORDING = Recording("job", 1, ["job.py:12"], {"planted": 30, "fixed": 20}, {"planted": 100, "fixed": 150})


def finding(**changes):
    return {"kind": "drain", "title": "Waiting", "name": None, "place": "/src/job.py:12", "stake_us": 1e6} | changes


def scored(*findings, twin=(), steps=(100, 150), cause=CAUSE, **changes):
    reports = {
        variant: {"findings": list(own), "steps": count and {"count": count}}
        for variant, own, count in zip(("planted", "fixed"), (findings, twin), steps, strict=True)
    }
    return score(replace(RECORDING, **changes), cause, reports)


def misses(*findings, **changes):
    return {question for question, mark in scored(*findings, **changes).marks.items() if mark is False}


class Rules(unittest.TestCase):
    def test_a_right_report_has_every_mark(self):
        self.assertEqual(scored(finding()).hits(), ALL)

    def test_another_finding_misses_even_with_the_right_line_stake_and_words(self):
        for kind in "launch_bound", "drain_of_power", "no_blocking_reads":
            wrong = finding(kind=kind, title="blocking_reads", evidence="drain", cure="drain")
            self.assertEqual(misses(wrong), {"cause", "line", "stake"}, kind)

    def test_only_the_first_finding_counts(self):
        self.assertEqual(misses(finding(kind="throttling"), finding()), {"cause", "line", "stake"})
        self.assertEqual(misses(), {"cause", "line", "stake"})

    def test_a_wrong_line_is_another_cause(self):
        for place in "job.py:13", "job.py:1", "job.py:120", "/src/my_job.py:12", "job.py":
            self.assertEqual(misses(finding(place=place)), {"cause", "line", "stake"}, place)

    def test_without_a_line_only_a_kind_that_says_what_is_wrong_counts(self):
        self.assertEqual(misses(finding(place=None)), {"line"})
        self.assertEqual(misses(finding(kind="host_line")), set())
        self.assertEqual(misses(finding(kind="host_line", place=None)), {"cause", "line", "stake"})
        self.assertEqual(misses(finding(kind="host_line"), marked_lines=[]), {"cause", "stake"})

    def test_a_cause_without_a_line_is_not_asked_for_one(self):
        self.assertEqual(scored(finding(), marked_lines=[]).hits(), ALL - {"line"})
        self.assertEqual(misses(finding(), marked_lines=[]), set())

    def test_the_kernel_or_rank_must_be_the_right_one(self):
        cause = Cause("drain", subject=r"\brank 2\b")
        self.assertEqual(misses(finding(title="Waiting for rank 2 on node7"), cause=cause), set())
        self.assertIn("cause", misses(finding(title="Waiting for rank 21", evidence="rank 2 waits"), cause=cause))
        self.assertEqual(misses(finding(name="blend"), cause=Cause("drain", subject="blend")), set())
        self.assertIn("cause", misses(finding(name="fill"), cause=Cause("drain", subject="blend")))

    def test_the_stake_may_be_a_quarter_off(self):
        for stake_us, missed in (0.76e6, False), (1.24e6, False), (0.74e6, True), (1.26e6, True), (None, True):
            self.assertEqual(misses(finding(stake_us=stake_us)), {"stake"} if missed else set(), stake_us)

    def test_the_stake_is_that_of_one_rank(self):
        self.assertEqual(misses(finding(stake_us=4e6), ranks=4), set())
        self.assertEqual(misses(finding(), ranks=4), {"stake"})

    def test_any_finding_on_the_twin_misses(self):
        self.assertEqual(misses(finding(), twin=[finding(kind="latency_bound")]), {"twin"})

    def test_a_shared_gpu_is_passed_over_only_among_ranks(self):
        shared = finding(kind="shared_gpu", place=None)
        self.assertEqual(misses(shared, finding(stake_us=2e6), twin=[shared], ranks=2), set())
        self.assertEqual(misses(shared, finding(), twin=[shared]), ALL - {"steps"})

    def test_both_counts_of_steps_must_be_within_two_percent(self):
        self.assertEqual(misses(finding(), steps=(98, 153)), set())
        for steps in (97, 150), (100, 154), (200, 150), (100, None):
            self.assertEqual(misses(finding(), steps=steps), {"steps"}, steps)

    def test_a_step_that_was_cut_short_may_count(self):
        few = {"planted": 20, "fixed": 150}
        for count, is_cut, right in (21, True, True), (20, True, True), (22, True, False), (21, False, False):
            reports = {"planted": {"steps": {"count": count}}}
            marks = score(replace(RECORDING, steps=few, ends_in_a_step=is_cut), CAUSE, reports).marks
            self.assertEqual(marks["steps"], right, (count, is_cut))

    def test_a_job_whose_fix_gains_nothing_earns_nothing(self):
        result = scored(finding(stake_us=1e5), step_ms={"planted": 30, "fixed": 29})
        self.assertEqual(result.hits(), {"twin", "steps"})
        self.assertIn("- `job`: the fix gained under a tenth", table([result]))

    def test_the_table_shows_misses(self):
        lines = table([scored(finding()), scored(finding(stake_us=2e6), steps=(100, None))]).splitlines()
        self.assertIn("| The first finding is the planted cause | 2 of 2 | 90 % | reached |", lines)
        self.assertIn("| Step counts are within 2 % | 1 of 2 | 100 % | **missed** |", lines)
        self.assertEqual(
            lines[-1],
            "| `job` | `drain` | job.py:12 | **miss:** 20 for 10 | none | **miss:** 100 for 100; none for 150 |",
        )


class Catalog(unittest.TestCase):
    def test_it_lists_every_source(self):
        sources = {path for pattern in ("*_*.py", "*_*.cuh") for path in JOBS_FOLDER.glob(pattern)}
        self.assertCountEqual([job.source for job in JOBS], sources)

    def test_few_lines_are_marked(self):
        settings = {"torch_fp32", "torch_launch_blocking", "torch_anomaly", "torch_channels_first"}
        for job in JOBS:
            self.assertIn(len(job.marked_lines()), [0] if job.name in settings else range(1, 5), job.name)

    def test_a_marked_line_is_the_one_with_the_mark(self):
        job = next(job for job in JOBS if job.name == "torch_gc")
        (place,) = job.marked_lines()
        self.assertIn("gc.collect()", job.source.read_text().splitlines()[int(place.partition(":")[2]) - 1])

    def test_no_cause_accepts_a_finding_that_any_job_could_get(self):
        for job in JOBS:
            for kind in "idle_gap", "host_line", "latency_bound", "size_bound", "throttling", "shared_gpu":
                if (job.name, kind) == ("cuda_small_grid", "size_bound"):  # That says "Too few blocks".
                    continue
                self.assertFalse(job.cause.kinds and re.fullmatch(job.cause.kinds, kind), (job.name, kind))


if __name__ == "__main__":
    unittest.main()
