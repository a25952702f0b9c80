<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="3" errors="0" time="1.609715">
	<testsuite tests="6" failures="3" time="0.010000" name="example.com/shop/cart" timestamp="2026-12-31T20:17:08Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop/cart" name="TestDiscount/half_odd" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDiscount/half_odd&#xA;    cart_test.go:16: Discount(99, 50) = 49, want 50&#xA;--- FAIL: TestDiscount/half_odd (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDiscount&#xA;--- FAIL: TestDiscount (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestFirst" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestFirst&#xA;--- FAIL: TestFirst (0.00s)&#xA;panic: runtime error: index out of range [0] with length 0 [recovered, repanicked]&#xA;&#xA;goroutine 11 [running]:&#xA;testing.tRunner.func1.2({0x575620, 0x32c62a25e138})&#xA;&#x9;/usr/local/go/src/testing/testing.go:1974 +0x232&#xA;testing.tRunner.func1()&#xA;&#x9;/usr/local/go/src/testing/testing.go:1977 +0x349&#xA;panic({0x575620?, 0x32c62a25e138?})&#xA;&#x9;/usr/local/go/src/runtime/panic.go:860 +0x13a&#xA;example.com/shop/cart.First(...)&#xA;&#x9;/w/cart/cart.go:5&#xA;example.com/shop/cart.TestFirst(0x32c62a25d208?)&#xA;&#x9;/w/cart/cart_test.go:23 +0xa&#xA;testing.tRunner(0x32c62a25d208, 0x594070)&#xA;&#x9;/usr/local/go/src/testing/testing.go:2036 +0xea&#xA;created by testing.(*T).Run in goroutine 1&#xA;&#x9;/usr/local/go/src/testing/testing.go:2101 +0x4c5&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestEmpty" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount/ten_percent" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestDiscount/none" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="1" failures="0" time="0.010000" name="example.com/shop/util" timestamp="2026-12-31T20:17:08Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop/util" name="TestFallback" time="0.000000"></testcase>
	</testsuite>
</testsuites>