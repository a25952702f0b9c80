<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="4" failures="1" errors="0" time="0.01431458">
    <testsuite name="test/billing.test.js" timestamp="2026-12-31T20:12:57.613Z" hostname="ci" tests="4" failures="1" errors="0" skipped="0" time="0.01431458">
        <testcase classname="test/billing.test.js" name="opens a session" time="0.000848936">
        </testcase>
        <testcase classname="test/billing.test.js" name="refreshes the token" time="0.007511313">
        </testcase>
        <testcase classname="test/billing.test.js" name="rounds the invoice" time="0.004227555">
            <failure message="expected 19 to deeply equal 20" type="AssertionError">
AssertionError: expected 19 to deeply equal 20

- Expected
+ Received

- 20
+ 19

 ❯ test/billing.test.js:9:29
            </failure>
            <failure message="expected 19 to deeply equal 20" type="AssertionError">
AssertionError: expected 19 to deeply equal 20

- Expected
+ Received

- 20
+ 19

 ❯ test/billing.test.js:9:29
            </failure>
            <failure message="expected 19 to deeply equal 20" type="AssertionError">
AssertionError: expected 19 to deeply equal 20

- Expected
+ Received

- 20
+ 19

 ❯ test/billing.test.js:9:29
            </failure>
        </testcase>
        <testcase classname="test/billing.test.js" name="closes the session" time="0.000076484">
        </testcase>
    </testsuite>
</testsuites>
