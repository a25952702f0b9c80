<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="10" failures="3" errors="0" time="2.229">
  <testsuite name="cart" errors="0" failures="3" skipped="1" timestamp="2026-12-31T20:12:33" time="1.109" tests="8">
    <testcase classname="cart sums an empty cart" name="cart sums an empty cart" time="0.012">
    </testcase>
    <testcase classname="cart counts quantities" name="cart counts quantities" time="0">
    </testcase>
    <testcase classname="cart lists the lines" name="cart lists the lines" time="0.007">
      <failure>Error: expect(received).toEqual(expected) // deep equality

- Expected  - 1
+ Received  + 1

  Object {
    &quot;n&quot;: 1,
-   &quot;sum&quot;: 5,
+   &quot;sum&quot;: 4,
  }
    at Object.toEqual (/w/test/cart.test.js:9:58)
    at Promise.finally.completed (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/opt/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/opt/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/opt/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/opt/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/opt/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/opt/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/opt/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/opt/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart discount takes 10% off 100" name="cart discount takes 10% off 100" time="0.001">
    </testcase>
    <testcase classname="cart discount takes 50% off 99" name="cart discount takes 50% off 99" time="0.001">
      <failure>Error: expect(received).toEqual(expected) // deep equality

Expected: 50
Received: 49
    at Object.toEqual (/w/test/cart.test.js:14:36)
    at Promise.finally.completed (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/opt/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/opt/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/opt/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/opt/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/opt/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/opt/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/opt/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/opt/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/opt/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart discount takes 0% off 10" name="cart discount takes 0% off 10" time="0.014">
    </testcase>
    <testcase classname="cart ships to a guest" name="cart ships to a guest" time="0.008">
      <failure>TypeError: Cannot read properties of undefined (reading &apos;city&apos;)
    at city (/w/src/cart.js:8:23)
    at Object.city (/w/test/cart.test.js:19:12)
    at Promise.finally.completed (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/opt/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/opt/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/opt/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/opt/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/opt/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/opt/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/opt/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/opt/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart applies vouchers" name="cart applies vouchers" time="0">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-31T20:12:34" time="0.411" tests="2">
    <testcase classname=" survives a database outage" name=" survives a database outage" time="0.003">
    </testcase>
    <testcase classname=" formats error messages" name=" formats error messages" time="0.001">
    </testcase>
  </testsuite>
</testsuites>