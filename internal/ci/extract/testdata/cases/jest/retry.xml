<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="0" time="1.043">
  <testsuite name="undefined" errors="0" failures="1" skipped="0" timestamp="2026-12-31T20:12:54" time="0.676" tests="4">
    <testcase classname=" opens a session" name=" opens a session" time="0.006">
    </testcase>
    <testcase classname=" refreshes the token" name=" refreshes the token" time="0">
    </testcase>
    <testcase classname=" rounds the invoice" name=" rounds the invoice" time="0.006">
      <failure>Error: expect(received).toEqual(expected) // deep equality

Expected: 20
Received: 19
    at Object.toEqual (/w/test/billing.test.js:8:29)
    at Promise.finally.completed (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at rerunTest (/opt/node_modules/jest-circus/build/jestAdapterInit.js:977:7)
    at _runTestsForDescribeBlockOnce (/opt/node_modules/jest-circus/build/jestAdapterInit.js:1033:5)
    at _runTestsForDescribeBlock (/opt/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/opt/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/opt/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/opt/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/opt/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/opt/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname=" closes the session" name=" closes the session" time="0">
    </testcase>
  </testsuite>
</testsuites>