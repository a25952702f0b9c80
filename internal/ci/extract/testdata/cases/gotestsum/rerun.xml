<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="12" failures="7" errors="0" time="5.168276">
	<testsuite tests="11" failures="7" time="0.018000" name="example.com/shop/cart" timestamp="2026-12-31T20:17:09Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop/cart" name="TestDiscount/half_odd" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDiscount/half_odd&#xA;    cart_test.go:17: Discount(99, 50) = 49, want 50&#xA;--- FAIL: TestDiscount/half_odd (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDiscount&#xA;--- FAIL: TestDiscount (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestRefreshToken" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestRefreshToken&#xA;    cart_test.go:26: token service not ready&#xA;--- FAIL: TestRefreshToken (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount/half_odd" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDiscount/half_odd&#xA;    cart_test.go:17: Discount(99, 50) = 49, want 50&#xA;--- FAIL: TestDiscount/half_odd (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDiscount&#xA;--- FAIL: TestDiscount (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount/half_odd" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDiscount/half_odd&#xA;    cart_test.go:17: Discount(99, 50) = 49, want 50&#xA;--- FAIL: TestDiscount/half_odd (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDiscount&#xA;--- FAIL: TestDiscount (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestEmpty" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount/ten_percent" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount/none" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestRefreshToken" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="1" failures="0" time="0.015000" name="example.com/shop/util" timestamp="2026-12-31T20:17:09Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop/util" name="TestFallback" time="0.000000"></testcase>
	</testsuite>
</testsuites>