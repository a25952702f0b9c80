<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="1" errors="0" uuid="91d49e56-c7a9-4589-98e1-8e07faa25570" timestamp="2026-12-31T20:17:21.634+00:00" time="0.129">
    <testsuite name="shop" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="opens" classname="shop" timestamp="2026-12-31T20:17:21.634+00:00" time="0.034">
        </testcase>
        <testcase name="refresh_token" classname="shop" timestamp="2026-12-31T20:17:21.667+00:00" time="0.041">
            <flakyFailure timestamp="2026-12-31T20:17:21.634+00:00" time="0.029" message="thread &apos;refresh_token&apos; (18025) panicked at src/lib.rs:7:9" type="test failure with exit code 101">thread &apos;refresh_token&apos; (18025) panicked at src/lib.rs:7:9:
token service not ready
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test refresh_token ... FAILED

failures:

failures:
    refresh_token

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.00s

</system-out>
                <system-err>
thread &apos;refresh_token&apos; (18025) panicked at src/lib.rs:7:9:
token service not ready
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </flakyFailure>
        </testcase>
        <testcase name="round_invoice" classname="shop" timestamp="2026-12-31T20:17:21.668+00:00" time="0.041">
            <failure message="thread &apos;round_invoice&apos; (18030) panicked at src/lib.rs:12:5" type="test failure with exit code 101">thread &apos;round_invoice&apos; (18030) panicked at src/lib.rs:12:5:
assertion `left == right` failed
  left: 49
 right: 50
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <rerunFailure timestamp="2026-12-31T20:17:21.713+00:00" time="0.029" message="thread &apos;round_invoice&apos; (18032) panicked at src/lib.rs:12:5" type="test failure with exit code 101">thread &apos;round_invoice&apos; (18032) panicked at src/lib.rs:12:5:
assertion `left == right` failed
  left: 49
 right: 50
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test round_invoice ... FAILED

failures:

failures:
    round_invoice

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.01s

</system-out>
                <system-err>
thread &apos;round_invoice&apos; (18032) panicked at src/lib.rs:12:5:
assertion `left == right` failed
  left: 49
 right: 50
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </rerunFailure>
            <rerunFailure timestamp="2026-12-31T20:17:21.743+00:00" time="0.019" message="thread &apos;round_invoice&apos; (18034) panicked at src/lib.rs:12:5" type="test failure with exit code 101">thread &apos;round_invoice&apos; (18034) panicked at src/lib.rs:12:5:
assertion `left == right` failed
  left: 49
 right: 50
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test round_invoice ... FAILED

failures:

failures:
    round_invoice

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.01s

</system-out>
                <system-err>
thread &apos;round_invoice&apos; (18034) panicked at src/lib.rs:12:5:
assertion `left == right` failed
  left: 49
 right: 50
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
test round_invoice ... FAILED

failures:

failures:
    round_invoice

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;round_invoice&apos; (18030) panicked at src/lib.rs:12:5:
assertion `left == right` failed
  left: 49
 right: 50
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
</testsuites>
