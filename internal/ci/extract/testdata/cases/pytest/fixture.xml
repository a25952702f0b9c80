<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="2" failures="0" skipped="0" tests="14" time="0.120" timestamp="2026-12-31T20:14:37.035084+00:00" hostname="ci"><testcase classname="tests.test_basic" name="test_total[0]" time="0.001" /><testcase classname="tests.test_basic" name="test_total[1]" time="0.001" /><testcase classname="tests.test_basic" name="test_total[2]" time="0.001" /><testcase classname="tests.test_basic" name="test_total[3]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[4]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[5]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[6]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[7]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[8]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[9]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[10]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[11]" time="0.000" /><testcase classname="tests.test_db" name="test_orders" time="0.001"><error message="failed on setup with &quot;sqlite3.OperationalError: no such table: orders&quot;">@pytest.fixture
    def db():
        c = sqlite3.connect(":memory:")
&gt;       c.execute("insert into orders values (1)")
E       sqlite3.OperationalError: no such table: orders

tests/test_db.py:8: OperationalError</error></testcase><testcase classname="tests.test_db" name="test_refund" time="0.001"><error message="failed on setup with &quot;sqlite3.OperationalError: no such table: orders&quot;">@pytest.fixture
    def db():
        c = sqlite3.connect(":memory:")
&gt;       c.execute("insert into orders values (1)")
E       sqlite3.OperationalError: no such table: orders

tests/test_db.py:8: OperationalError</error></testcase></testsuite></testsuites>