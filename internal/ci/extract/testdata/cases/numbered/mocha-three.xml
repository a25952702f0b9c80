<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Mocha Tests" time="0.024" tests="10" failures="3" skipped="1">
  <testsuite name="Root Suite" timestamp="2026-12-31T20:15:21" tests="2" time="0.000" failures="0">
    <testcase name="survives a database outage" time="0.004" classname="survives a database outage">
    </testcase>
    <testcase name="formats error messages" time="0.000" classname="formats error messages">
    </testcase>
  </testsuite>
  <testsuite name="cart" timestamp="2026-12-31T20:15:21" tests="5" file="/w/test/cart.test.js" time="0.000" failures="2">
    <testcase name="cart sums an empty cart" time="0.001" classname="sums an empty cart">
    </testcase>
    <testcase name="cart counts quantities" time="0.000" classname="counts quantities">
    </testcase>
    <testcase name="cart lists the lines" time="0.003" classname="lists the lines">
      <failure message="Expected values to be strictly deep-equal:
+ actual - expected

  {
    n: 1,
+   sum: 4
-   sum: 5
  }" type="AssertionError"><![CDATA[AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:
+ actual - expected

  {
    n: 1,
+   sum: 4
-   sum: 5
  }
    at Context.<anonymous> (test/cart.test.js:10:12)
    at process.processImmediate (node:internal/timers:483:21)

      + expected - actual

       {
         "n": 1
      -  "sum": 4
      +  "sum": 5
       }
      ]]></failure>
    </testcase>
    <testcase name="cart ships to a guest" time="0.000" classname="ships to a guest">
      <failure message="Cannot read properties of undefined (reading &apos;city&apos;)" type="TypeError"><![CDATA[TypeError: Cannot read properties of undefined (reading 'city')
    at city (src/cart.js:8:23)
    at Context.<anonymous> (test/cart.test.js:20:28)
    at process.processImmediate (node:internal/timers:483:21)]]></failure>
    </testcase>
  </testsuite>
  <testsuite name="discount" timestamp="2026-12-31T20:15:21" tests="3" file="/w/test/cart.test.js" time="0.006" failures="1">
    <testcase name="cart discount takes 10% off 100" time="0.000" classname="takes 10% off 100">
    </testcase>
    <testcase name="cart discount takes 50% off 99" time="0.000" classname="takes 50% off 99">
      <failure message="Expected values to be strictly deep-equal:

49 !== 50
" type="AssertionError"><![CDATA[AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:

49 !== 50

    at Context.<anonymous> (test/cart.test.js:15:16)
    at process.processImmediate (node:internal/timers:483:21)

      + expected - actual

      -49
      +50
      ]]></failure>
    </testcase>
    <testcase name="cart discount takes 0% off 10" time="0.000" classname="takes 0% off 10">
    </testcase>
  </testsuite>
</testsuites>