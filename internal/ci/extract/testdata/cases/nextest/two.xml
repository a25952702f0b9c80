<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="2" errors="0" uuid="3c36d33e-403a-4e9a-9c1b-e282aeebda7c" timestamp="2026-12-31T20:17:20.226+00:00" time="0.091">
    <testsuite name="shop" tests="3" disabled="0" errors="0" failures="2">
        <testcase name="tests::parses_qty" classname="shop" timestamp="2026-12-31T20:17:20.227+00:00" time="0.050">
            <failure message="thread &apos;tests::parses_qty&apos; (17909) panicked at src/lib.rs:13:29" type="test failure with exit code 101">thread &apos;tests::parses_qty&apos; (17909) panicked at src/lib.rs:13:29:
called `Result::unwrap()` on an `Err` value: ParseIntError { kind: InvalidDigit }
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test tests::parses_qty ... FAILED

failures:

failures:
    tests::parses_qty

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;tests::parses_qty&apos; (17909) panicked at src/lib.rs:13:29:
called `Result::unwrap()` on an `Err` value: ParseIntError { kind: InvalidDigit }
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="tests::none_off" classname="shop" timestamp="2026-12-31T20:17:20.235+00:00" time="0.054">
        </testcase>
        <testcase name="tests::rounding::half_odd" classname="shop" timestamp="2026-12-31T20:17:20.289+00:00" time="0.025">
            <failure message="thread &apos;tests::rounding::half_odd&apos; (17912) panicked at src/lib.rs:18:13" type="test failure with exit code 101">thread &apos;tests::rounding::half_odd&apos; (17912) panicked at src/lib.rs:18:13:
assertion `left == right` failed
  left: 49
 right: 50
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test tests::rounding::half_odd ... FAILED

failures:

failures:
    tests::rounding::half_odd

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;tests::rounding::half_odd&apos; (17912) panicked at src/lib.rs:18:13:
assertion `left == right` failed
  left: 49
 right: 50
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
</testsuites>
