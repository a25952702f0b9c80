<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="3" skipped="1" tests="17" time="0.123" timestamp="2026-12-31T20:14:27.633246+00:00" hostname="ci"><testcase classname="tests.test_basic" name="test_total[0]" time="0.001" /><testcase classname="tests.test_basic" name="test_total[1]" time="0.006" /><testcase classname="tests.test_basic" name="test_total[2]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[3]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[4]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[5]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[6]" time="0.001" /><testcase classname="tests.test_basic" name="test_total[7]" time="0.002" /><testcase classname="tests.test_basic" name="test_total[8]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[9]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[10]" time="0.000" /><testcase classname="tests.test_basic" name="test_total[11]" time="0.001" /><testcase classname="tests.test_cart" name="test_lines" time="0.001"><failure message="AssertionError: assert {'n': 1, 'sum': 4} == {'n': 1, 'sum': 5}&#10;  &#10;  Omitting 1 identical items, use -vv to show&#10;  Differing items:&#10;  {'sum': 4} != {'sum': 5}&#10;  &#10;  Full diff:&#10;    {&#10;        'n': 1,&#10;  -     'sum': 5,&#10;  ?            ^&#10;  +     'sum': 4,&#10;  ?            ^&#10;    }">def test_lines():
&gt;       assert {"n": 1, "sum": total([(2, 2)])} == {"n": 1, "sum": 5}
E       AssertionError: assert {'n': 1, 'sum': 4} == {'n': 1, 'sum': 5}
E         
E         Omitting 1 identical items, use -vv to show
E         Differing items:
E         {'sum': 4} != {'sum': 5}
E         
E         Full diff:
E           {
E               'n': 1,
E         -     'sum': 5,
E         ?            ^
E         +     'sum': 4,
E         ?            ^
E           }

tests/test_cart.py:6: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestDiscount" name="test_rounding[100-10-90]" time="0.000" /><testcase classname="tests.test_cart.TestDiscount" name="test_rounding[99-50-50]" time="0.001"><failure message="assert 49 == 50&#10; +  where 49 = discount(99, 50)">self = &lt;test_cart.TestDiscount object at 0x7f4e07d40050&gt;, n = 99, pct = 50
want = 50

    @pytest.mark.parametrize("n,pct,want", [(100, 10, 90), (99, 50, 50)])
    def test_rounding(self, n, pct, want):
&gt;       assert discount(n, pct) == want
E       assert 49 == 50
E        +  where 49 = discount(99, 50)

tests/test_cart.py:12: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_guest_city" time="0.001"><failure message="KeyError: 'address'">def test_guest_city():
&gt;       assert city({}) == ""
               ^^^^^^^^

tests/test_cart.py:16: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

user = {}

    def city(user):
&gt;       return user["address"]["city"]
               ^^^^^^^^^^^^^^^
E       KeyError: 'address'

shop/cart.py:10: KeyError</failure></testcase><testcase classname="tests.test_cart" name="test_vouchers" time="0.000"><skipped type="pytest.xfail" message="not built yet" /></testcase></testsuite></testsuites>