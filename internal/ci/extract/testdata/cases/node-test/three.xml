<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="cart" time="0.023900" disabled="0" errors="0" tests="6" failures="3" skipped="1" hostname="ci">
		<testcase name="sums an empty cart" time="0.001335" classname="test"/>
		<testcase name="counts quantities" time="0.000224" classname="test"/>
		<testcase name="lists the lines" time="0.004513" classname="test" failure="Expected values to be strictly deep-equal:+ actual - expected  {    n: 1,+   sum: 4-   sum: 5  }">
			<failure type="testCodeFailure" message="Expected values to be strictly deep-equal:+ actual - expected  {    n: 1,+   sum: 4-   sum: 5  }">
[Error [ERR_TEST_FAILURE]: Expected values to be strictly deep-equal:
+ actual - expected

  {
    n: 1,
+   sum: 4
-   sum: 5
  }] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:
  + actual - expected
  
    {
      n: 1,
  +   sum: 4
  -   sum: 5
    }
      at TestContext.&lt;anonymous> (/w/test/cart.test.js:11:12)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Suite.processPendingSubtests (node:internal/test_runner/test:526:7) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: { n: 1, sum: 4 },
    expected: { n: 1, sum: 5 },
    operator: 'deepStrictEqual'
  }
}
			</failure>
		</testcase>
		<testsuite name="discount" time="0.005674" disabled="0" errors="0" tests="3" failures="1" skipped="0" hostname="ci">
			<testcase name="takes 10% off 100" time="0.000411" classname="test"/>
			<testcase name="takes 50% off 99" time="0.004517" classname="test" failure="Expected values to be strictly deep-equal:49 !== 50">
				<failure type="testCodeFailure" message="Expected values to be strictly deep-equal:49 !== 50">
Error [ERR_TEST_FAILURE]: Expected values to be strictly deep-equal:

49 !== 50

    at async Promise.all (index 0) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:
  
  49 !== 50
  
      at TestContext.&lt;anonymous> (/w/test/cart.test.js:16:16)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Promise.all (index 0)
      at async Suite.run (node:internal/test_runner/test:1135:7)
      at async Suite.processPendingSubtests (node:internal/test_runner/test:526:7) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 49,
    expected: 50,
    operator: 'deepStrictEqual'
  }
}
				</failure>
			</testcase>
			<testcase name="takes 0% off 10" time="0.000238" classname="test"/>
		</testsuite>
		<testcase name="ships to a guest" time="0.000270" classname="test" failure="Cannot read properties of undefined (reading 'city')">
			<failure type="testCodeFailure" message="Cannot read properties of undefined (reading 'city')">
[Error [ERR_TEST_FAILURE]: Cannot read properties of undefined (reading 'city')] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: TypeError [Error]: Cannot read properties of undefined (reading 'city')
      at city (/w/src/cart.js:8:23)
      at TestContext.&lt;anonymous> (/w/test/cart.test.js:21:28)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Suite.postRun (node:internal/test_runner/test:889:19)
      at Suite.run (node:internal/test_runner/test:1150:10)
      at async Suite.processPendingSubtests (node:internal/test_runner/test:526:7)
}
			</failure>
		</testcase>
		<testcase name="applies vouchers" time="0.000244" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testcase name="survives a database outage" time="0.010277" classname="test"/>
	<testcase name="formats error messages" time="0.000255" classname="test"/>
	<!-- tests 10 -->
	<!-- suites 2 -->
	<!-- pass 6 -->
	<!-- fail 3 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 423.778611 -->
</testsuites>
