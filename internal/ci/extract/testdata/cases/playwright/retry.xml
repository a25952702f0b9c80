<testsuites id="" name="" tests="4" failures="1" skipped="0" errors="0" time="8.207168000000001">
<testsuite name="billing.spec.js" timestamp="2026-12-31T20:13:02.049Z" hostname="api" tests="4" failures="1" skipped="0" time="0.097" errors="0">
<testcase name="opens a session" classname="billing.spec.js" time="0.002">
</testcase>
<testcase name="refreshes the token" classname="billing.spec.js" time="0.013">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/billing-refreshes-the-token-api/error-context.md]]
]]>
</system-out>
</testcase>
<testcase name="rounds the invoice" classname="billing.spec.js" time="0.075">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/billing-rounds-the-invoice-api/error-context.md]]

[[ATTACHMENT|test-results/billing-rounds-the-invoice-api-retry1/error-context.md]]

[[ATTACHMENT|test-results/billing-rounds-the-invoice-api-retry2/error-context.md]]
]]>
</system-out>
<failure message="expect(received).toEqual(expected) // deep equality" type="expect.toEqual">
<![CDATA[  [api] › billing.spec.js:8:1 › rounds the invoice ─────────────────────────────────────────────────

    Error: expect(received).toEqual(expected) // deep equality

    Expected: 20
    Received: 19

       7 | });
       8 | test('rounds the invoice', () => {
    >  9 |   expect(Math.floor(19.99)).toEqual(20);
         |                             ^
      10 | });
      11 | test('closes the session', () => {});
      12 |
        at /w/e2e/billing.spec.js:9:29

    Error Context: ../test-results/billing-rounds-the-invoice-api/error-context.md

    Retry #1 ───────────────────────────────────────────────────────────────────────────────────────

    Error: expect(received).toEqual(expected) // deep equality

    Expected: 20
    Received: 19

       7 | });
       8 | test('rounds the invoice', () => {
    >  9 |   expect(Math.floor(19.99)).toEqual(20);
         |                             ^
      10 | });
      11 | test('closes the session', () => {});
      12 |
        at /w/e2e/billing.spec.js:9:29

    Error Context: ../test-results/billing-rounds-the-invoice-api-retry1/error-context.md

    Retry #2 ───────────────────────────────────────────────────────────────────────────────────────

    Error: expect(received).toEqual(expected) // deep equality

    Expected: 20
    Received: 19

       7 | });
       8 | test('rounds the invoice', () => {
    >  9 |   expect(Math.floor(19.99)).toEqual(20);
         |                             ^
      10 | });
      11 | test('closes the session', () => {});
      12 |
        at /w/e2e/billing.spec.js:9:29

    Error Context: ../test-results/billing-rounds-the-invoice-api-retry2/error-context.md
]]>
</failure>
</testcase>
<testcase name="closes the session" classname="billing.spec.js" time="0.007">
</testcase>
</testsuite>
</testsuites>