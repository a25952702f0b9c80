<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="/w/tests" tests="4" assertions="3" errors="1" warnings="0" failures="1" skipped="0" time="0.011079">
    <testsuite name="CartTest" file="/w/tests/CartTest.php" tests="4" assertions="3" errors="1" warnings="0" failures="1" skipped="0" time="0.011079">
      <testcase name="testEmpty" class="CartTest" classname="CartTest" file="/w/tests/CartTest.php" line="3" assertions="1" time="0.009319"/>
      <testsuite name="CartTest::testDiscount" tests="2" assertions="2" errors="0" warnings="0" failures="1" skipped="0" time="0.001328">
        <testcase name="testDiscount with data set &quot;even&quot;" class="CartTest" classname="CartTest" file="/w/tests/CartTest.php" line="6" assertions="1" time="0.000451"/>
        <testcase name="testDiscount with data set &quot;odd&quot;" class="CartTest" classname="CartTest" file="/w/tests/CartTest.php" line="6" assertions="1" time="0.000877">
          <failure type="PHPUnit\Framework\ExpectationFailedException">CartTest::testDiscount with data set "odd" (99, 50)
Failed asserting that 49 is identical to 50.

/w/tests/CartTest.php:6</failure>
        </testcase>
      </testsuite>
      <testcase name="testGuest" class="CartTest" classname="CartTest" file="/w/tests/CartTest.php" line="7" assertions="0" time="0.000431">
        <error type="RuntimeException">CartTest::testGuest
RuntimeException: no address for guest

/w/tests/CartTest.php:7</error>
      </testcase>
    </testsuite>
  </testsuite>
</testsuites>
