<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="3"
	failures="1"
	disabled="0"
	skipped="0"
	hostname=""
	time="0"
	timestamp="2026-12-31T20:17:30"
	>
	<testcase name="opens" classname="opens" time="0.00262115" status="run">
		<properties/>
		<system-out></system-out>
	</testcase>
	<testcase name="refresh_token" classname="refresh_token" time="0.00794795" status="run">
		<properties/>
		<system-out></system-out>
	</testcase>
	<testcase name="round_invoice" classname="round_invoice" time="0.00600703" status="fail">
		<failure message="Failed"/>
		<properties/>
		<system-out>invoice.cpp:12: expected 20, got 19
</system-out>
	</testcase>
</testsuite>
