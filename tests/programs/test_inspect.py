"""qeep inspect, on simulated signals whose faults are known."""

import json
import shlex
from xml.etree import ElementTree

import numpy
import pytest
from harness import run_qeep, simulated
from lab_files import RATE, codes, in_every_format, noise, tone, troubled

COUNT = 40_000


def inspect(folder, values, *flags, expect=0):
    numpy.save(folder / "capture.npy", values)
    done = run_qeep("inspect", folder / "capture.npy", "--json", *flags, expect=expect)
    return json.loads(done.stdout)


def kinds(report):
    return {finding["kind"] for finding in report["findings"]}


def test_words_that_are_read_as_bytes_are_pointed_out(folder):
    words = numpy.random.default_rng(1).normal(8000, 40, COUNT).astype("<u2")
    (folder / "words").write_bytes(words.tobytes())
    flags = "--word-bits 16 --byte-order little"
    assert flags in json.loads(run_qeep("inspect", folder / "words", "--json").stdout)["verdict"]
    assert flags in run_qeep("inspect", folder / "words", "--bits", 14, expect=2).stderr
    right = json.loads(run_qeep("inspect", folder / "words", "--json", *flags.split()).stdout)
    assert flags not in right["verdict"]


def test_hum_drift_and_a_narrow_band_are_named_from_every_format(folder):
    files = in_every_format(folder, troubled(COUNT))
    chosen = [each for each in files
              if each[0].name in ["raw.bin", "volts.npy", "stereo.wav", "german.csv", "line.json"]]
    reports = [json.loads(run_qeep("inspect", *each, "--sample-rate", RATE, "--json").stdout)
               for each in chosen]
    first = reports[0]
    assert kinds(first) == {"tone", "drift", "narrow-band"} and len(reports) == 5
    [hum] = first["tones"]
    assert hum["name"] == "mains hum" and hum["amplitude"] == pytest.approx(900, rel=0.05)
    assert hum["cycles_per_sample"] == pytest.approx(50 / RATE, rel=0.01)
    for file, report in zip(chosen, reports):
        for field in "findings", "tones", "values", "runs", "figures":
            assert report[field] == first[field], file
        again = run_qeep("assess", file[0], *shlex.split(report["flags"]), "--json")
        assert json.loads(again.stdout)["h_assessed"] == report["runs"][0]["h_assessed"]


@pytest.mark.parametrize("count, sigma", [(1000, 2), (9000, 0.7), (COUNT, 3), (1_200_000, 0.4)])
def test_clean_noise_has_no_finding(folder, count, sigma):
    report = inspect(folder, codes(noise(count, sigma, seed=count) + 8))
    assert report["findings"] == report["tones"] == [] and report["samples"] == count
    assert report["noise"]["sigma"] == pytest.approx(report["values"]["sigma"], rel=0.1)


def with_missing_code(values):
    return numpy.where(values == 3, 4, values)


def resonance():
    ring = numpy.hanning(200) * numpy.cos(2 * numpy.pi * 0.3 * numpy.arange(200))
    return numpy.convolve(noise(COUNT, 0.2, seed=5), ring, "same")


QUIET = noise(COUNT, 3)


@pytest.mark.parametrize("values, kind, words", [
    (codes(noise(COUNT, 12).clip(-90, 30)), "clipping", "at code 30"),
    (with_missing_code(codes(2 * QUIET)), "missing-codes", "such as 3"),
    (codes(QUIET) * 4, "coarse-steps", "multiple of 4"),
    (codes(QUIET + tone(COUNT, 12_345, 0.8)), "tone", "12.3"),
    (codes(QUIET + tone(COUNT, 180, 2)), "tone", "harmonic 3 of 60 Hz"),
    (codes(QUIET + numpy.arange(COUNT) % 2), "tone", "odd and even"),
    (codes(QUIET + numpy.linspace(0, 1, COUNT)), "drift", "drifts"),
    (codes(QUIET * numpy.linspace(1, 2, COUNT)), "unsteady", "not steady"),
    (codes(QUIET + resonance()), "narrow-band", "stands out from 2"),
    (codes(QUIET + 0.1 * numpy.roll(QUIET, 5000)), "correlation", "5,000 apart"),
], ids=lambda each: each if isinstance(each, str) else "")
def test_each_fault_is_named(folder, values, kind, words):
    report = inspect(folder, values, "--sample-rate", RATE)
    assert any(each["kind"] == kind and words in each["words"] for each in report["findings"])


def test_two_sine_waves_have_no_noise_and_assess_says_so(folder):
    values = codes(tone(COUNT, 1234.567, 9000) + tone(COUNT, 7654.321, 7000))
    report = inspect(folder, values, expect=1)
    assert "no-noise" in kinds(report) and report["suggested_claim"] is None
    assert [each["cycles_per_sample"] for each in report["tones"][:2]] == pytest.approx(
        [0.01234567, 0.07654321], rel=1e-4)
    values.tofile(folder / "words")
    done = run_qeep("assess", folder / "words", "--bits", 8, "--low-bit", 0, "--word-bits", 16,
                    "--byte-order", "little", expect=1)
    assert "qeep inspect" in done.stdout and "entropy =" not in done.stdout
    assert "no-noise" in kinds(inspect(folder, numpy.full(COUNT, 512), expect=1))


def test_the_claim_is_held_to_the_noise_under_a_strong_tone(folder):
    report = inspect(folder, codes(tone(COUNT, 1234.567, 9000) + noise(COUNT, 1)))
    assert report["runs"][0]["h_assessed"] > 1.7
    # One code holds 38% of a Gaussian whose deviation is one code.
    assert report["suggested_claim"] == pytest.approx(-0.9 * numpy.log2(0.383), abs=0.05)


def test_the_best_bits_are_found_wherever_they_lie(folder):
    values = numpy.frombuffer(simulated(COUNT), "u1").astype("u8") % 16 << 9 | 5
    best = inspect(folder, values)["runs"][0]
    assert (best["low_bit"], best["bits"]) == (9, 4)


def test_the_page_and_the_charts(folder):
    name = folder / "<b>&.npy"
    numpy.save(name, codes(QUIET + tone(COUNT, 50, 9)))
    run_qeep("inspect", name, "--html", folder / "page", "--svg", folder / "charts")
    page = (folder / "page").read_text()
    assert "<b>" not in page and page.index("There is a tone") < page.index("<svg")
    charts = sorted((folder / "charts").iterdir())
    assert page.count("Save as SVG") == len(charts) == 5
    for chart in charts:
        assert ElementTree.parse(chart).getroot().tag == "{http://www.w3.org/2000/svg}svg"
        assert chart.read_text() in page and "nan" not in chart.read_text().replace("reson", "")
    assert "at least 1,000" in run_qeep("inspect", name, "--samples", 999, expect=2).stderr
