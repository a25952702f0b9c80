<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="10" failures="3" errors="0" time="0.043047074">
    <testsuite name="test/cart.test.js" timestamp="2026-12-31T20:12:39.545Z" hostname="ci" tests="8" failures="3" errors="0" skipped="1" time="0.033304453">
        <testcase classname="test/cart.test.js" name="cart &gt; sums an empty cart" time="0.005353695">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; counts quantities" time="0.000228701">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; lists the lines" time="0.019281919">
            <failure message="expected { n: 1, sum: 4 } to deeply equal { n: 1, sum: 5 }" type="AssertionError">
AssertionError: expected { n: 1, sum: 4 } to deeply equal { n: 1, sum: 5 }

- Expected
+ Received

  {
    &quot;n&quot;: 1,
-   &quot;sum&quot;: 5,
+   &quot;sum&quot;: 4,
  }

 ❯ test/cart.test.js:10:58
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discount &gt; takes 10% off 100" time="0.000428859">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discount &gt; takes 50% off 99" time="0.000860984">
            <failure message="expected 49 to deeply equal 50" type="AssertionError">
AssertionError: expected 49 to deeply equal 50

- Expected
+ Received

- 50
+ 49

 ❯ test/cart.test.js:15:36
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discount &gt; takes 0% off 10" time="0.00011405">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; ships to a guest" time="0.000685232">
            <failure message="Cannot read properties of undefined (reading &apos;city&apos;)" type="TypeError">
TypeError: Cannot read properties of undefined (reading &apos;city&apos;)
 ❯ city src/cart.js:8:23
 ❯ test/cart.test.js:20:16
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; applies vouchers" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="test/db.test.js" timestamp="2026-12-31T20:12:39.587Z" hostname="ci" tests="2" failures="0" errors="0" skipped="0" time="0.009742621">
        <testcase classname="test/db.test.js" name="survives a database outage" time="0.002590043">
            <system-err>
Error: connect ECONNREFUSED 127.0.0.1:5432, using the cache

            </system-err>
        </testcase>
        <testcase classname="test/db.test.js" name="formats error messages" time="0.000140329">
        </testcase>
    </testsuite>
</testsuites>
